package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestAFullServerRefusesAndAStoppingOneDrains(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	gate := make(chan struct{})
	open := sync.OnceFunc(func() { close(gate) })
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		calls.Add(1)
		<-gate
	}))
	defer service.Close()
	defer open()
	s := server.Start(t, "--max-running", "1", "--max-queued", "1", "--drain-delay", "2s", "--step-grace", "1m")
	s.Do(http.MethodPut, "/api/tools/pay", map[string]string{"type": "http", "url": service.URL}).Want(http.StatusOK)
	publishFlow(s.Client, "twice", `{"flowKind":"workflow","entry":"a","edges":[{"from":"a","to":"b"}],
		"nodes":[{"id":"a","type":"tool","tool":"pay"},{"id":"b","type":"tool","tool":"pay"}]}`)
	start := func() apitest.Response { return s.Do(http.MethodPost, "/api/flows/twice/runs", nil) }
	working, queued := start().Want(http.StatusAccepted).Header.Get("Location"), start().Want(http.StatusAccepted).Header.Get("Location")
	agenttest.Equal(t, start().Want(http.StatusTooManyRequests).Header.Get("Retry-After"), "1")
	apitest.Eventually(t, "the first call is under way", func() bool { return calls.Load() == 1 })

	exited := make(chan int, 1)
	go func() { exited <- s.Stop() }()
	apitest.Eventually(t, "readiness fails", func() bool { return s.Do(http.MethodGet, "/readyz", nil).Status == http.StatusServiceUnavailable })
	s.Get(working)
	apitest.Eventually(t, "it stops listening", func() bool {
		_, err := s.Try(http.MethodGet, "/healthz", nil)
		return err != nil
	})
	open()
	agenttest.Equal(t, <-exited, 0)

	s.Restart()
	runReaches(s.Client, working, "Succeeded")
	runReaches(s.Client, queued, "Succeeded")
	agenttest.Equal(t, calls.Load(), int64(4))
}
