// Command returns is a server-rendered app with no script of its own. One flow
// files a return across its three pages. README.md says how to run it.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8430", "where to listen")
	flag.Parse()
	sw := stepwell{URL: strings.TrimRight(os.Getenv("STEPWELL_URL"), "/"), token: os.Getenv("STEPWELL_TOKEN")}
	if sw.URL == "" || sw.token == "" {
		log.Fatal("set STEPWELL_URL to a Stepwell server, and STEPWELL_TOKEN to a token that may issue page tokens")
	}
	listener, err := net.Listen("tcp", *addr)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Returns desk: http://%s\n", listener.Addr())
	server := &http.Server{Handler: routes(newShop(), sw), ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.Serve(listener))
}
