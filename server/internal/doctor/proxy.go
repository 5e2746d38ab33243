package doctor

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// ProbePath is an event stream that says how its request arrived.
const ProbePath = "/healthz/stream"

const (
	// patience is how long a step of the proxy's check may take. The probe stays open for longer.
	patience  = 5 * time.Second
	probeTime = 2 * patience
	// probeCredential stands in for a token, as a wrong public URL may be a stranger's.
	probeCredential = "Bearer probe"
	seeDocs         = "; docs/deployment.md has a working configuration"
)

type arrival struct {
	Identity      string `json:"identity"`
	Host          string `json:"host"`
	Authorization bool   `json:"authorization"`
}

// Probe serves ProbePath until stopping ends. A proxy that buffers holds its one event back.
func (d *Doctor) Probe(stopping context.Context) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no")
		data, _ := json.Marshal(arrival{d.Identity, r.Host, r.Header.Get("Authorization") == probeCredential}) // text and a flag always encode
		fmt.Fprintf(w, "data: %s\n\n", data)
		if http.NewResponseController(w).Flush() == nil {
			select {
			case <-time.After(probeTime):
			case <-r.Context().Done():
			case <-stopping.Done():
			}
		}
	}
}

// CheckProxy goes to a server's public URL as browsers and MCP clients do.
func CheckProxy(ctx context.Context, server Diagnosis) []Finding {
	n := &notes{area: "proxy"}
	client := &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	defer client.CloseIdleConnections()
	p := proxy{server, client, n}
	if strings.HasPrefix(server.PublicURL, "http:") && !isLocal(server.PublicURL) {
		n.add(Warning, "put a proxy with TLS in front, and give its https address as --public-url", "%s is not encrypted, so tokens can be read on the way", server.PublicURL)
	}
	if p.reach(ctx) && p.stream(ctx) {
		p.socket(ctx)
		p.upload(ctx)
	}
	return n.findings
}

type proxy struct {
	Diagnosis
	client *http.Client
	*notes
}

func (p proxy) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, p.PublicURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", probeCredential)
	return p.client.Do(request)
}

func (p proxy) reach(ctx context.Context) bool {
	response, err := p.send(ctx, http.MethodGet, "/healthz", nil)
	if err != nil {
		p.add(Problem, "correct --public-url, or start the proxy", "%s cannot be reached from here: %v", p.PublicURL, errors.Unwrap(err))
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		p.add(Problem, "make --public-url the final address, path included, and have the proxy pass on all below it", "%s/healthz answers %s", p.PublicURL, response.Status)
	}
	return response.StatusCode == http.StatusOK
}

// stream reports false if the public URL leads elsewhere.
func (p proxy) stream(ctx context.Context) bool {
	var line string
	response, err := p.send(ctx, http.MethodGet, ProbePath, nil)
	if err == nil {
		defer response.Body.Close()
		line, err = bufio.NewReader(http.MaxBytesReader(nil, response.Body, 4096)).ReadString('\n')
	}
	if os.IsTimeout(err) {
		p.add(Problem, "turn off response buffering and compression for text/event-stream"+seeDocs, "event streams are held back, so runs and the assistant show no progress")
		return true
	}
	var seen arrival
	if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &seen) != nil || seen.Identity != p.Identity {
		p.add(Problem, "correct --public-url, or the proxy's upstream", "%s does not lead to this deployment", p.PublicURL)
		return false
	}
	p.ok("%s leads here, and event streams arrive at once", p.PublicURL)
	if !seen.Authorization {
		p.add(Problem, "have the proxy pass the Authorization header on", "tokens do not reach the server")
	}
	host := (&url.URL{Host: seen.Host}).Hostname()
	if public, err := url.Parse(p.PublicURL); err == nil && host != public.Hostname() && !auth.IsLoopback(host) {
		p.add(Warning, "have the proxy pass the Host header on, port included"+seeDocs, "requests arrive for %q, not %q, which the MCP endpoint may refuse", seen.Host, public.Host)
	}
	return true
}

func (p proxy) socket(ctx context.Context) {
	conn, _, err := websocket.Dial(ctx, p.PublicURL+wire.Path, &websocket.DialOptions{HTTPClient: p.client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		p.add(Problem, "have the proxy pass the Upgrade and Connection headers on, over HTTP/1.1"+seeDocs, "websockets do not open, so no page can connect: %v", err)
		return
	}
	_ = conn.Close(websocket.StatusNormalClosure, "")
	p.ok("websockets open")
}

// upload expects to be refused for want of a token, unless the proxy refuses first.
func (p proxy) upload(ctx context.Context) {
	response, err := p.send(ctx, http.MethodPost, "/api/flows", make([]byte, runs.MaxValueBytes))
	if err != nil {
		return // a server that refuses unread may also hang up
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusRequestEntityTooLarge {
		p.add(Warning, "let the proxy take bodies of 48 MiB"+seeDocs, "a request of %d MiB is refused, so large inputs and WASI modules will be", runs.MaxValueBytes>>20)
	}
}
