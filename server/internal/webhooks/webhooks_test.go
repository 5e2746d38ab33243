package webhooks_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5"

type receiver struct {
	*httptest.Server
	status atomic.Int64
	mu     sync.Mutex
	taken  map[string]string // by webhook-id
}

func newReceiver(t *testing.T, status int) *receiver {
	key, _ := standardwebhooks.NewWebhook(secret)
	r := &receiver{taken: map[string]string{}}
	r.status.Store(int64(status))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if err := key.Verify(body, request.Header); err != nil || request.URL.Path != "/" {
			t.Errorf("%s arrived at %s: %v", body, request.URL, err)
		}
		status := int(r.status.Load())
		if status == http.StatusOK {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.taken[request.Header.Get("webhook-id")] = gjson.GetBytes(body, "[type,data.run.flowId,data.inputRequest.prompt]").Raw
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) await(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	apitest.Eventually(t, "the messages arrive", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		got = slices.Sorted(maps.Values(r.taken))
		return len(got) >= len(want)
	})
	agenttest.Equal(t, strings.Join(got, " "), strings.Join(want, " "))
}

func TestMessagesAreSignedAndOutlastRefusalsAndARestart(t *testing.T) {
	all, endings := newReceiver(t, http.StatusTemporaryRedirect), newReceiver(t, http.StatusOK)
	s := nodetest.Start(t)
	lab := &agenttest.Lab{Client: s.Client}
	lab.Flow("ask", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"human","inputType":"confirmation","prompt":"Pay?"}]}`)
	lab.Flow("outer", `{"flowKind":"composite","mode":"sequential","flows":[{"flowId":"ask"}]}`)
	s.Do(http.MethodPut, "/api/webhooks/all", map[string]any{"url": all.URL}).Want(http.StatusUnprocessableEntity)
	s.Do(http.MethodPut, "/api/webhooks/all", map[string]any{"url": all.URL, "secret": secret, "events": []string{"run.ended"}}).Want(http.StatusUnprocessableEntity)
	lab.Put("/api/webhooks/all", map[string]any{"url": all.URL, "secret": secret})
	lab.Put("/api/webhooks/endings", map[string]any{"url": endings.URL, "secret": secret, "events": []string{"run.failed", "run.succeeded"}})
	lab.Put("/api/webhooks/other", map[string]any{"url": endings.URL, "secret": secret, "flows": []string{"ask"}})

	lab.Run("outer", "").Answer(false).Has("status", `"Failed"`)
	endings.await(t, `["run.failed","outer"]`)
	apitest.Eventually(t, "each message is refused", func() bool {
		return s.Get("/api/webhooks/all/deliveries?status=pending").Field(`value.#(error%"*307*")#|#`).Int() == 3
	})
	s.Restart()
	all.status.Store(http.StatusOK)
	all.await(t, `["input.requested","outer","Pay?"]`, `["run.failed","outer"]`, `["run.waiting","outer"]`)
	agenttest.Equal(t, s.Get("/api/webhooks/other/deliveries").Field("value").Raw, "[]")
}

func TestAMessageFailsAfterItsLastAttemptAndCanBeResent(t *testing.T) {
	r := newReceiver(t, http.StatusBadGateway)
	s := nodetest.Start(t)
	lab := &agenttest.Lab{Client: s.Client}
	lab.Flow("one", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	lab.Put("/api/webhooks/all", map[string]any{"url": r.URL, "secret": secret})
	lab.Run("one", "")
	delivery := func() gjson.Result { return s.Get("/api/webhooks/all/deliveries").Field("value.0") }
	resend := func() {
		s.Do(http.MethodPost, "/api/webhooks/all/deliveries/"+delivery().Get("id").Str+"/resend", nil).Want(http.StatusNoContent)
	}
	apitest.Eventually(t, "the attempts are used up", func() bool {
		failed := delivery().Get("status").Str == "failed"
		if !failed {
			resend()
		}
		return failed
	})
	if attempts := delivery().Get("attempts").Int(); attempts < 11 {
		t.Errorf("it failed after %d attempts", attempts)
	}
	r.status.Store(http.StatusOK)
	resend()
	r.await(t, `["run.succeeded","one"]`)

	s.Do(http.MethodDelete, "/api/webhooks/all", nil).Want(http.StatusNoContent)
	lab.Put("/api/webhooks/all", map[string]any{"url": r.URL, "secret": secret})
	agenttest.Equal(t, delivery().Exists(), false)
}
