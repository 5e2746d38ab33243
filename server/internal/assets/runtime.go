package assets

import "net/http"

// MountRuntime serves the browser runtime to every origin: the small scripts,
// which browsers revalidate, and their parts, whose names change with their content.
func (f *Files) MountRuntime(mux *http.ServeMux) {
	open := func(cacheControl string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.Header().Set("Cross-Origin-Resource-Policy", "cross-origin")
			f.Serve(w, r, "runtime"+r.URL.Path, cacheControl)
		}
	}
	for _, script := range []string{"stepwell.js", "stepwell-html.js", "stepwell-overlay.js", "stepwell-assistant.js", "stepwell-panel.js"} {
		mux.Handle("GET /"+script, open(Revalidate))
	}
	mux.Handle("GET /stepwell/", open(Immutable))
}
