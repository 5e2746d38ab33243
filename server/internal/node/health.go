package node

import (
	"io"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/doctor"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// mountHealth adds /healthz, which says that the process answers, and /readyz,
// which says that its database does too and that it is not shutting down.
func (n *Node) mountHealth(mux *http.ServeMux) {
	ok := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "ok\n")
	}
	mux.HandleFunc("GET /healthz", ok)
	mux.Handle("GET "+doctor.ProbePath, n.doctor.Probe(n.stopping))
	mux.Handle("GET /metrics", n.API.ForMonitors(http.HandlerFunc(n.serveMetrics)))
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if n.leaving.Load() {
			n.API.WriteError(w, fault.New(fault.Unavailable, "the server is shutting down"))
			return
		}
		if err := n.DB.Ping(r.Context()); err != nil {
			n.API.WriteError(w, err)
			return
		}
		ok(w, r)
	})
}
