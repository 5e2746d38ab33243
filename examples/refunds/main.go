// Refunds is a React Query and React Router app with 50,000 orders on its server.
// Run it from the repository's root, after npm ci: go run ./examples/refunds
package main

import (
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"

	"github.com/stepwell-run/stepwell/static"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8421", "the address to serve on")
	flag.Parse()

	esbuild := exec.Command("node_modules/.bin/esbuild", "examples/refunds/app.tsx", "--bundle", "--minify", "--format=esm", "--external:/stepwell.js")
	esbuild.Stderr = os.Stderr
	script, err := esbuild.Output()
	if err != nil {
		log.Fatalf("bundle the app (run npm ci, and start from the repository's root): %v", err)
	}

	mux := http.NewServeMux()
	newShop(50_000).routes(mux)
	mux.HandleFunc("GET /stepwell.js", serveRuntime)
	mux.HandleFunc("GET /stepwell/", serveRuntime)
	mux.HandleFunc("GET /app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write(script)
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "examples/refunds/index.html")
	})

	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s/\n", listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}

// serveRuntime stands in for a Stepwell server, which this example does not need.
func serveRuntime(w http.ResponseWriter, r *http.Request) {
	name := "runtime" + r.URL.Path
	if _, err := fs.Stat(static.Files, name+".br"); err == nil {
		name += ".br"
		w.Header().Set("Content-Type", "application/wasm")
		w.Header().Set("Content-Encoding", "br")
	}
	http.ServeFileFS(w, r, static.Files, name)
}
