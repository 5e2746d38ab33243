package node

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/telemetry"
)

// startTelemetry turns on what the operator has asked for.
func (n *Node) startTelemetry(ctx context.Context) (err error) {
	if n.Metrics {
		n.metrics = telemetry.NewMetrics(n.DB, n.Runs, func() int {
			_, total := n.Pages.List(auth.With(n.stopping, auth.System), pages.Filter{Limit: 1})
			return total
		})
		n.Models.Observe(n.metrics.Turn)
	}
	if n.OTLPEndpoint == "" {
		return nil
	}
	n.tracer, err = telemetry.NewTracer(ctx, telemetry.TraceConfig{
		Endpoint: n.OTLPEndpoint, Headers: n.Getenv("STEPWELL_OTLP_HEADERS"), Ratio: n.TraceRatio,
		Version: n.Version, DB: n.DB, Runs: n.Runs, Receipts: n.Receipts, Log: n.Log,
	})
	if err == nil {
		n.onClose(n.tracer.Close)
	}
	return err
}

func (n *Node) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if n.metrics == nil {
		n.API.WriteError(w, fault.New(fault.NotFound, "metrics are off; start the server with --metrics"))
		return
	}
	n.metrics.ServeHTTP(w, r)
}

func (n *Node) instrument(handler http.Handler) http.Handler {
	if n.metrics != nil {
		handler = n.metrics.Measure(handler)
	}
	if n.tracer != nil {
		handler = n.tracer.Trace(handler)
	}
	return handler
}
