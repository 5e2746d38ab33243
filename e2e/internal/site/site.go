// Package site serves a small web app to a test's browser, from an origin of its own.
package site

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/checkout"
	"github.com/stepwell-run/stepwell/static"
)

// Site is a web server. It has the built runtime at /stepwell.js, so a page needs
// no Stepwell server unless it syncs.
type Site struct {
	*http.ServeMux
	URL string
	t   testing.TB
}

// New starts a site that lasts until the test ends.
func New(t testing.TB) *Site {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	for _, path := range []string{"/stepwell.js", "/stepwell-html.js", "/stepwell-overlay.js", "/stepwell-assistant.js", "/stepwell-panel.js", "/stepwell/"} {
		mux.HandleFunc("GET "+path, serveRuntime)
	}
	mux.HandleFunc("GET /favicon.ico", func(http.ResponseWriter, *http.Request) {})
	return &Site{ServeMux: mux, URL: server.URL, t: t}
}

func serveRuntime(w http.ResponseWriter, r *http.Request) {
	name := "runtime" + r.URL.Path
	if module, err := fs.ReadFile(static.Files, name+".br"); err == nil {
		w.Header().Set("Content-Type", "application/wasm")
		w.Header().Set("Content-Encoding", "br")
		_, _ = w.Write(module)
		return
	}
	http.ServeFileFS(w, r, static.Files, name)
}

// File serves text at path, with headers given as pairs of name and value.
func (s *Site) File(path, contentType, text string, headers ...string) {
	if strings.HasSuffix(path, "/") {
		path += "{$}"
	}
	s.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType+"; charset=utf-8")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = w.Write([]byte(text))
	})
}

// Page serves a document at path with the body and a module script, and returns its URL.
func (s *Site) Page(path, body, script string, headers ...string) string {
	scriptPath := path + "script.js"
	s.File(scriptPath, "text/javascript", script)
	html := fmt.Sprintf(`<!doctype html><html lang="en"><title>Test</title><body>%s<script type="module" src="%s"></script>`, body, scriptPath)
	s.File(path, "text/html", html, headers...)
	return s.URL + path
}

// Bundle returns a module with the JSX source and the npm packages that it
// imports. An import of "/stepwell.js" is left for the browser.
func Bundle(t testing.TB, source string) string {
	t.Helper()
	esbuild := exec.Command(checkout.Path(t, "node_modules/.bin/esbuild"),
		"--bundle", "--minify", "--format=esm", "--loader=jsx", "--jsx=automatic", "--external:/stepwell.js")
	var complaints bytes.Buffer
	esbuild.Dir, esbuild.Stdin, esbuild.Stderr = checkout.Path(t, "."), strings.NewReader(source), &complaints
	bundle, err := esbuild.Output()
	if err != nil {
		t.Fatalf("esbuild, which npm ci installs: %v\n%s", err, &complaints)
	}
	return string(bundle)
}
