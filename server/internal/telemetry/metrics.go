// Package telemetry reports on a node to Prometheus and to an OpenTelemetry
// collector. Neither is in the path of a request or a run unless it is turned on.
package telemetry

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/felixge/httpsnoop"
	"github.com/google/uuid"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Metrics counts what this node does. No label holds anything that a caller chooses.
type Metrics struct {
	http.Handler
	requests, runs, turns *prometheus.HistogramVec
	steps, tokens         *prometheus.CounterVec
	started               prometheus.Counter
}

// NewMetrics starts counting the engine's runs.
func NewMetrics(db *store.Store, engine *runs.Engine, tabs func() int) *Metrics {
	registry := prometheus.NewRegistry()
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:`)})
	registry.MustRegister(collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{db})
	add := promauto.With(registry)
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return add.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		Handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}),
		requests: histogram("stepwell_http_request_duration_seconds", "Requests, by route and status.", prometheus.ExponentialBuckets(0.001, 4, 9), "route", "code"),
		runs:     histogram("stepwell_run_duration_seconds", "Runs that ended, from creation, waiting included.", prometheus.ExponentialBuckets(0.01, 5, 12), "event"),
		turns:    histogram("stepwell_model_turn_duration_seconds", "Model turns, by profile.", prometheus.ExponentialBuckets(0.25, 2, 11), "model", "outcome"),
		steps:    counter("stepwell_steps_started_total", "Steps that began, by kind.", "kind"),
		tokens:   counter("stepwell_model_tokens_total", "Tokens that providers reported.", "model", "direction"),
		started:  counter("stepwell_runs_started_total", "Runs that were created, children included.").WithLabelValues(),
	}
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "stepwell_tabs", Help: "Connected tabs."}, func() float64 { return float64(tabs()) })
	engine.Observe(runs.Observer{Stored: m.count})
	return m
}

func (m *Metrics) count(tx *store.Tx, runID string, event *runs.Event) error {
	switch {
	case event.Type == runs.RunCreated:
		tx.AfterCommit(m.started.Inc)
	case event.Type == runs.StepStarted:
		tx.AfterCommit(m.steps.WithLabelValues(gjson.GetBytes(event.Data, "kind").Str).Inc)
	case event.Ends():
		if id, err := uuid.Parse(runID); err == nil { // an id holds its time of making, which saves a query
			took, histogram := event.At.Sub(time.Unix(id.Time().UnixTime())), m.runs.WithLabelValues(event.Type)
			tx.AfterCommit(func() { histogram.Observe(took.Seconds()) })
		}
	}
	return nil
}

// Turn counts one turn of a model profile.
func (m *Metrics) Turn(profile string, took time.Duration, usage *models.Usage, err error) {
	outcome := "ok"
	if err != nil {
		outcome = "failed"
	}
	m.turns.WithLabelValues(profile, outcome).Observe(took.Seconds())
	if usage != nil {
		m.tokens.WithLabelValues(profile, "input").Add(float64(max(usage.InputTokens, 0)))
		m.tokens.WithLabelValues(profile, "output").Add(float64(max(usage.OutputTokens, 0)))
	}
}

// Measure counts the requests that a mux serves.
func (m *Metrics) Measure(mux http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served := httpsnoop.CaptureMetrics(mux, w, r)
		m.requests.WithLabelValues(r.Pattern, strconv.Itoa(served.Code)).Observe(served.Duration.Seconds())
	})
}
