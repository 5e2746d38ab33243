package telemetry

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
)

// A gate holds up whoever first passes it until it is opened, and counts all that pass.
type gate struct {
	reached, opened chan struct{}
	once            sync.Once
	passed          atomic.Int64
}

func newGate() *gate { return &gate{reached: make(chan struct{}), opened: make(chan struct{})} }

func (g *gate) pass(count int) {
	g.once.Do(func() { close(g.reached) })
	<-g.opened
	g.passed.Add(int64(count))
}

// Write makes the gate a log, which counts the runs that the tracer looked for.
func (g *gate) Write(line []byte) (int, error) {
	g.pass(bytes.Count(line, []byte("a run was not traced")))
	return len(line), nil
}

func newTracer(t *testing.T, log io.Writer, collect http.HandlerFunc) *Tracer {
	collector, h := httptest.NewServer(collect), runstest.New(t, func(*runs.Engine) {})
	t.Cleanup(collector.Close)
	tracer, err := NewTracer(t.Context(), TraceConfig{Endpoint: collector.URL, Ratio: 1, DB: h.DB, Runs: h.Engine, Log: slog.New(slog.NewTextHandler(log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	return tracer
}

func TestEndedRunsThatDoNotFitTheQueueAreDropped(t *testing.T) {
	limittest.Keeps(t, "Traces: Ended runs that wait to be sent", func(n int) int {
		log := newGate()
		tracer := newTracer(t, log, http.NotFound)
		end := func(count int) {
			for range count {
				tracer.noteEnd(runs.Ending{RunID: "absent"})
			}
		}
		end(1)
		<-log.reached
		end(n)
		close(log.opened)
		apitest.Eventually(t, "the queue is empty", func() bool { return len(tracer.ended) == 0 })
		_ = tracer.Close()
		return int(log.passed.Load()) - 1
	})
}

func TestSpansThatDoNotFitTheQueueAreDropped(t *testing.T) {
	limittest.Keeps(t, "Traces: Spans that wait to be sent", func(n int) int {
		collector := newGate()
		tracer := newTracer(t, t.Output(), func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			collector.pass(bytes.Count(body, []byte("GET /")))
		})
		serve := func(count int) {
			for range count {
				tracer.Trace(http.NotFoundHandler()).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
			}
		}
		const batch = 512 // as many as the SDK sends without waiting for more
		serve(batch)
		<-collector.reached
		serve(n)
		close(collector.opened)
		if err := errors.Join(tracer.provider.ForceFlush(t.Context()), tracer.Close()); err != nil {
			t.Error(err)
		}
		return int(collector.passed.Load()) - batch
	})
}
