package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/apitest"
)

// world is the tools and the model. Each answer holds the call's serial number, so the
// journal shows which of several calls it kept.
type world struct {
	url   string
	total atomic.Int64
	mu    sync.Mutex
	calls map[string][]worldCall
	// While a node is waking, it may still send a call that it had begun before it froze.
	waking atomic.Bool
	late   atomic.Int64
}

type worldCall struct {
	serial      int64
	operationID string
	mayBeLate   bool
}

var callName = regexp.MustCompile(`"(\d+:[a-z]+)"`)

func newWorld(t *testing.T) *world {
	w := &world{calls: map[string][]worldCall{}}
	listener := httptest.NewServer(w)
	t.Cleanup(listener.Close)
	w.url = listener.URL
	return w
}

func (w *world) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	name := callName.FindSubmatch(body)
	if name == nil {
		return // the server died while sending it
	}
	w.mu.Lock()
	serial := w.total.Add(1)
	w.calls[string(name[1])] = append(w.calls[string(name[1])], worldCall{serial, r.Header.Get("Idempotency-Key"), w.waking.Load()})
	w.mu.Unlock()
	time.Sleep(time.Duration(serial%10) * time.Millisecond)
	if r.URL.Path != "/chat/completions" {
		out.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(out, `"call %d"`, serial)
		return
	}
	out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(out, `data: {"choices": [{"index": 0, "delta": {"content": "call %d"}, "finish_reason": "stop"}]}`+"\n\ndata: [DONE]\n\n", serial)
}

func (w *world) install(c apitest.Client) {
	for path, body := range map[string]string{
		"/api/tools/lookup":   fmt.Sprintf(`{"type": "http", "url": %q, "idempotent": true}`, w.url+"/lookup"),
		"/api/tools/pay":      fmt.Sprintf(`{"type": "http", "url": %q}`, w.url+"/pay"),
		"/api/models/default": fmt.Sprintf(`{"provider": "openai", "model": "test", "baseUrl": %q}`, w.url),
		"/api/agents/thinker": `{"instructions": "Think."}`,
	} {
		if response := c.Do(http.MethodPut, path, body); response.Status >= 300 {
			response.Want(http.StatusOK)
		}
	}
	publishFlow(c, "item", crashItem)
	publishFlow(c, "order", crashFlow)
}

func (w *world) expectLateCalls(during func()) {
	w.waking.Store(true)
	defer w.waking.Store(false)
	during()
}

func (w *world) of(n int, step string) []worldCall {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.calls[fmt.Sprintf("%d:%s", n, step)]
}

func (w *world) repeats() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, calls := range w.calls {
		n += len(calls) - 1
	}
	return n
}

// check waits for a run to end or to ask about its payment, and returns 1 in the second case.
func (w *world) check(t *testing.T, c apitest.Client, n int, id string) (doubts int) {
	t.Helper()
	var run apitest.Response
	apitest.Eventually(t, "run "+id+" settles", func() bool {
		doubts = int(c.Get("/api/flowRuns/" + id + "/inputs?status=open").Field(`value.#(type=="choice")#|#`).Int())
		run = c.Get("/api/flowRuns/" + id)
		return doubts > 0 || run.Field("endedAt").Exists()
	})
	if payments := len(w.of(n, "pay")); payments > 1 || payments == 0 && doubts == 0 {
		t.Errorf("run %s paid %d times", id, payments)
	}
	outputs := map[string]string{"first": "", "second": "", "think": ""}
	for step := range outputs {
		outputs[step] = run.Field(`steps.#(key=="` + step + `").output`).String()
	}
	if doubts == 0 {
		if run.Field("output").Int() != int64(n) {
			t.Errorf("run %s ended as %s", id, run.Body)
		}
		items := run.Field(`steps.#(key=="each").output`)
		outputs["left"], outputs["right"] = items.Get("0").String(), items.Get("1").String()
	}
	for step, output := range outputs {
		w.checkCalls(t, n, step, output)
	}
	checkHistory(t, c, id)
	for _, child := range run.Field("steps.#.childRunId").Array() {
		checkHistory(t, c, child.String())
	}
	return doubts
}

// checkCalls holds that nothing was called after the call that counted, and that repeats look alike.
func (w *world) checkCalls(t *testing.T, n int, step, output string) {
	t.Helper()
	calls := w.of(n, step)
	last := len(calls) - 1
	for ; last > 0 && calls[last].mayBeLate && output != fmt.Sprint("call ", calls[last].serial); last-- {
		w.late.Add(1)
	}
	if last < 0 || output != fmt.Sprint("call ", calls[last].serial) {
		t.Errorf("step %s of request %d gave %q after the calls %v", step, n, output, calls)
	}
	for _, call := range calls {
		if step != "think" && (call.operationID == "" || call.operationID != calls[0].operationID) {
			t.Errorf("step %s of request %d had the operation ids %v", step, n, calls)
		}
	}
}
