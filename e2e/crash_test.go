package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// Each run looks something up and thinks in parallel, pays, sleeps, is confirmed, and
// has two children look something up. Every call names its run and its step.
const (
	crashFlow = `{"flowKind": "workflow", "entry": "first", "outputs": "${input.n}", "nodes": [
		{"id": "first", "type": "tool", "tool": "lookup", "args": {"call": "${input.n}:first"}},
		{"id": "second", "type": "tool", "tool": "lookup", "args": {"call": "${input.n}:second"}},
		{"id": "think", "type": "agent", "agent": "thinker", "input": {"prompt": "${input.n}:think"}},
		{"id": "pay", "type": "tool", "tool": "pay", "args": {"call": "${input.n}:pay"}},
		{"id": "nap", "type": "wait", "duration": "5ms"},
		{"id": "sure", "type": "human", "inputType": "confirmation", "prompt": "Go on?"},
		{"id": "each", "type": "forEach", "items": ["${input.n}:left", "${input.n}:right"], "flow": {"flowId": "item"}}
	], "edges": [
		{"from": "first", "to": "second"}, {"from": "first", "to": "think"}, {"from": "second", "to": "pay"}, {"from": "think", "to": "pay"},
		{"from": "pay", "to": "nap"}, {"from": "nap", "to": "sure"}, {"from": "sure", "to": "each"}
	]}`
	crashItem = `{"flowKind": "workflow", "entry": "look", "nodes": [{"id": "look", "type": "tool", "tool": "lookup", "args": {"call": "${input}"}}]}`
)

func TestRunsSurviveBeingKilledUnderLoad(t *testing.T) {
	kills := 4
	if os.Getenv("STEPWELL_SOAK") == "1" {
		kills = 50
	}
	world := newWorld(t)
	s := server.Start(t)
	world.install(s.Client)
	load := &crashLoad{client: s.Client, accepted: map[int]string{}}
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(load.startRuns)
	}
	clients.Go(load.confirm)
	defer clients.Wait()
	defer load.done.Store(true)

	random := rand.New(rand.NewPCG(3, 50))
	for range kills {
		// Counting calls rather than time puts each kill amid work, however slow the machine.
		target := world.total.Load() + int64(20+random.IntN(200))
		apitest.Eventually(t, "more calls are made", func() bool { return world.total.Load() >= target || load.done.Load() })
		time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
		s.Restart()
	}
	load.enough.Store(true)
	apitest.Eventually(t, "every request is accepted", func() bool { return load.finished.Load() == 8 })

	if t.Failed() {
		return
	}
	doubts := 0
	for n, id := range load.accepted {
		doubts += world.check(t, s.Client, n, id)
	}
	if stored := len(listAll(s.Client, "/api/flowRuns?topLevel=true&limit=1000")); stored != len(load.accepted) {
		t.Errorf("%d runs are stored for %d accepted requests", stored, len(load.accepted))
	}
	if world.repeats() == 0 {
		t.Error("no kill caught a call under way, so nothing was shown")
	}
	t.Logf("%d kills, %d runs, %d calls, %d repeated, %d payments in doubt", kills, len(load.accepted), world.total.Load(), world.repeats(), doubts)
}

// crashLoad is the clients, who keep trying while the server is away.
type crashLoad struct {
	client         apitest.Client
	next, finished atomic.Int64
	enough, done   atomic.Bool
	mu             sync.Mutex
	accepted       map[int]string
}

func (l *crashLoad) startRuns() {
	defer l.finished.Add(1)
	for !l.enough.Load() && !l.done.Load() {
		n := int(l.next.Add(1))
		// The first answer that arrives is the acceptance. Waiting then paces the client.
		for _, query := range []string{"", "?wait=2s"} {
			for !l.done.Load() && !l.start(n, query) {
				time.Sleep(5 * time.Millisecond)
			}
		}
	}
}

func (l *crashLoad) start(n int, query string) bool {
	response, err := l.client.Try(http.MethodPost, "/api/flows/order/runs"+query, fmt.Sprintf(`{"input": {"n": %d}}`, n), "Idempotency-Key", fmt.Sprint(n))
	if err != nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	id := response.Field("id").String()
	if before, known := l.accepted[n]; id == "" || known && before != id || response.Field("error").Exists() {
		l.done.Store(true)
		l.client.T.Errorf("request %d was accepted as %q, and then answered %d %s", n, before, response.Status, response.Body)
	}
	l.accepted[n] = id
	return true
}

// confirm says yes to every confirmation, and leaves questions about payments open.
func (l *crashLoad) confirm() {
	for ; !l.done.Load(); time.Sleep(20 * time.Millisecond) {
		inbox, _ := l.client.Try(http.MethodGet, "/api/inputs?limit=1000", nil)
		for _, input := range inbox.Field(`value.#(type=="confirmation")#`).Array() {
			_, _ = l.client.Try(http.MethodPost, fmt.Sprintf("/api/flowRuns/%s/inputs/%s/response", input.Get("runId"), input.Get("id")), `{"value": true}`)
		}
	}
}

// checkHistory holds that ids have no gaps and that no step finished twice.
func checkHistory(t *testing.T, c apitest.Client, id string) {
	t.Helper()
	finished := map[string]bool{}
	for i, event := range listAll(c, "/api/flowRuns/"+id+"/eventHistory?limit=1000") {
		var e struct {
			ID         int
			Type, Step string
		}
		if err := json.Unmarshal(event, &e); err != nil || e.ID != i+1 {
			t.Fatalf("event %d of run %s is %s", i+1, id, event)
		}
		if strings.HasPrefix(e.Type, "step.") && finished[e.Step] {
			t.Errorf("run %s has %s of %s after that had finished", id, e.Type, e.Step)
		}
		finished[e.Step] = finished[e.Step] || e.Type == "step.completed" || e.Type == "step.recorded"
	}
}

func listAll(c apitest.Client, path string) (all []json.RawMessage) {
	for path != "" {
		var list struct {
			Value    []json.RawMessage
			NextLink string
		}
		c.Get(path).Into(&list)
		all, path = append(all, list.Value...), list.NextLink
	}
	return all
}

func publishFlow(c apitest.Client, name, definition string) {
	c.T.Helper()
	c.Do(http.MethodPost, "/api/flows", fmt.Sprintf(`{"name": %q, "definition": %s}`, name, definition)).Want(http.StatusCreated)
	c.Do(http.MethodPost, "/api/flows/"+name+"/versions", `{"version": "1.0.0"}`).Want(http.StatusCreated)
}
