package assets

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/fstest"

	"github.com/andybalholm/brotli"
)

func TestEachClientGetsACodingThatItTakes(t *testing.T) {
	content := bytes.Repeat([]byte("stepwell "), 100)
	packed, _ := toBrotli(content)
	files, err := New(fstest.MapFS{"runtime/stepwell.js": {Data: content}, "runtime/stepwell/e-1.wasm.br": {Data: packed}})
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	files.MountRuntime(mux)
	get := func(path, accept, etag string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
		r.Header = http.Header{"Accept-Encoding": {accept}, "If-None-Match": {etag}}
		mux.ServeHTTP(w, r)
		return w
	}
	for path, want := range map[string][2]string{"/stepwell.js": {"text/javascript; charset=utf-8", Revalidate}, "/stepwell/e-1.wasm": {"application/wasm", Immutable}} {
		for accept, coding := range map[string]string{"gzip, deflate, br, zstd": "br", "gzip, deflate": "gzip", "br;q=0, gzip": "gzip", "identity": "", "": ""} {
			w := get(path, accept, "")
			var body io.Reader = w.Body
			switch h := w.Header(); {
			case h.Get("Content-Encoding") != coding || h.Get("Content-Type") != want[0] || h.Get("Cache-Control") != want[1] || h.Get("Access-Control-Allow-Origin") != "*":
				t.Fatalf("%s for %q has %v", path, accept, h)
			case coding == "br":
				body = brotli.NewReader(body)
			case coding == "gzip":
				body, _ = gzip.NewReader(body)
			}
			if got, err := io.ReadAll(body); !bytes.Equal(got, content) {
				t.Errorf("%s for %q is not the file (%v)", path, accept, err)
			}
			if status := get(path, accept, w.Header().Get("ETag")).Code; status != http.StatusNotModified {
				t.Errorf("%s for %q was revalidated with %d", path, accept, status)
			}
		}
	}
	if w := get("/stepwell/old.js", "", ""); w.Code != http.StatusNotFound || w.Header().Get("Cache-Control") != "" {
		t.Errorf("a missing file gave %d, %v", w.Code, w.Header())
	}
}
