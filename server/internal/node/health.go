package node

import (
	"io"
	"net/http"
)

// mountHealth adds /healthz, which says that the process answers, and /readyz,
// which says that its database does too.
func (n *Node) mountHealth(mux *http.ServeMux) {
	ok := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "ok\n")
	}
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if err := n.DB.Ping(r.Context()); err != nil {
			n.API.WriteError(w, err)
			return
		}
		ok(w, r)
	})
}
