package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

func (a *API) serveDocument() http.HandlerFunc {
	encode := sync.OnceValues(func() ([]byte, error) { return json.Marshal(a.OpenAPI()) })
	return func(w http.ResponseWriter, _ *http.Request) {
		text, err := encode()
		if err != nil {
			a.WriteError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	}
}

// noRoute answers for an unknown path or method, in the form of every other error.
func (a *API) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := a.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	path := page.Clip(r.URL.Path, 200)
	if len(allowed) == 0 {
		a.WriteError(w, fault.New(fault.NotFound, "there is no route %s%s", path, page.Suggest(path, page.SortedKeys(a.OpenAPI().Paths))))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	newProblem(http.StatusMethodNotAllowed, fault.New(fault.Malformed, "%s takes %s", path, strings.Join(allowed, ", "))).write(w)
}
