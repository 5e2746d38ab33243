package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/felixge/httpsnoop"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	queuedRuns  = 4096
	queuedSpans = 8192
	flushGrace  = 5 * time.Second
)

// TraceConfig says where spans go, and what they are made from.
type TraceConfig struct {
	Endpoint, Headers string
	// Ratio is the share of traces to keep, where the caller has not decided.
	Ratio    float64
	Version  string
	DB       *store.Store
	Runs     *runs.Engine
	Receipts *receipts.Ledger
	Log      *slog.Logger
}

// Tracer makes a span of each request as it is served, and the spans of a run from
// its history when it ends. A run is therefore one trace, however often it parked
// and on however many nodes it worked.
type Tracer struct {
	TraceConfig
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	ended    chan string
	dropped  atomic.Int64
	done     chan struct{}
	abort    context.CancelFunc
	unsent   int // spans since the last flush
}

// NewTracer starts tracing the engine's runs.
func NewTracer(ctx context.Context, config TraceConfig) (*Tracer, error) {
	if !(config.Ratio >= 0 && config.Ratio <= 1) {
		return nil, errors.New("--trace-ratio must be from 0 to 1")
	}
	client, err := newCollector(config.Endpoint, config.Headers, config.Log)
	if err != nil {
		return nil, err
	}
	exporter, err := otlptrace.New(ctx, client)
	if err != nil {
		return nil, err
	}
	t := &Tracer{TraceConfig: config, ended: make(chan string, queuedRuns), done: make(chan struct{})}
	t.provider = sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter, sdktrace.WithMaxQueueSize(queuedSpans), sdktrace.WithBatchTimeout(time.Second)),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(config.Ratio))),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "stepwell"), attribute.String("service.version", config.Version))),
	)
	t.tracer = t.provider.Tracer("stepwell")
	config.Runs.Observe(runs.Observer{Started: keepParent, Ended: t.noteEnd})
	ctx, t.abort = context.WithCancel(context.WithoutCancel(ctx))
	go t.exportRuns(ctx)
	return t, nil
}

// Close sends what it can within a few seconds. The engine must have closed.
func (t *Tracer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), flushGrace)
	defer cancel()
	context.AfterFunc(ctx, t.abort)
	select {
	case t.ended <- "": // not closed, as a request that was cut off may yet end a run
	case <-t.done:
	}
	<-t.done
	if err := t.provider.Shutdown(ctx); err != nil {
		t.Log.Warn("the last spans were dropped", "error", err)
	}
	return nil
}

func keepParent(ctx context.Context, tx *store.Tx, runID string) error {
	carrier := propagation.MapCarrier{}
	if (propagation.TraceContext{}).Inject(ctx, carrier); len(carrier) == 0 {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO run_traces (run_id, traceparent) VALUES ($1, $2)`, runID, carrier["traceparent"])
	return err
}

func (t *Tracer) noteEnd(run runs.Ending) {
	select {
	case t.ended <- run.RunID:
	default:
		t.dropped.Add(1)
	}
}

func (t *Tracer) exportRuns(ctx context.Context) {
	defer close(t.done)
	for id := range t.ended {
		if id == "" || ctx.Err() != nil {
			return
		}
		if err := t.exportTree(ctx, id); err != nil {
			t.Log.Warn("a run was not traced", "run", id, "error", err)
		}
		if len(t.ended) == 0 && t.dropped.Load() > 0 {
			t.Log.Warn("runs ended faster than they could be traced; lower --trace-ratio", "dropped", t.dropped.Swap(0))
		}
	}
}

// Trace gives each request a span, under the caller's traceparent if there is one.
// It names the route and never the path, which may hold a secret.
func (t *Tracer) Trace(mux http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path := r.URL.Path; path == "/healthz" || path == "/readyz" || path == "/metrics" {
			mux.ServeHTTP(w, r)
			return
		}
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := t.tracer.Start(ctx, "request", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		r = r.WithContext(ctx)
		status := httpsnoop.CaptureMetrics(mux, w, r).Code
		route := r.Pattern[strings.IndexByte(r.Pattern, ' ')+1:]
		span.SetName(r.Method + " " + cmp.Or(route, "/"))
		span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", route), attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
	})
}
