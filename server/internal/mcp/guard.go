package mcp

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// MaxInFlight is how many requests and streams one token may have open on one node.
const MaxInFlight = 64

var errNoToken = fault.New(fault.Unauthenticated, `send a token as "Authorization: Bearer TOKEN"`)

const howToGetAToken = `A person gets an agent token from the assistant panel in their app, and "stepwell token create --role operator" ` +
	`makes a token that runs published flows. This server does not offer OAuth.`

// checkSite keeps out web pages: those of other origins, and those that reach a
// loopback socket by pointing a name of their own at it.
func (s *Server) checkSite(r *http.Request) error {
	asked := url.URL{Scheme: "http", Host: r.Host}
	local := auth.IsLoopback(asked.Hostname())
	if origin := r.Header.Get("Origin"); origin != "" && origin != s.Origin && (!local || origin != asked.String()) {
		return fault.New(fault.Forbidden, "pages of origin %q may not call the MCP endpoint", origin)
	}
	socket, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	public, _ := url.Parse(s.Origin) // it was parsed at start-up
	if socket != nil && socket.IP.IsLoopback() && !local && asked.Hostname() != public.Hostname() {
		return fault.New(fault.Forbidden, "this server is not %q; if a proxy serves it under that name, say so with --public-url", r.Host)
	}
	return nil
}

// admit returns a context that carries the caller, and ends with their token but
// not with the request.
func (s *Server) admit(r *http.Request) (_ context.Context, leave func(), _ error) {
	secret, ok := auth.Bearer(r.Header.Get("Authorization"))
	if !ok {
		return nil, nil, withHelp(errNoToken)
	}
	token, live, stop, err := s.Auth.Watch(context.WithoutCancel(r.Context()), secret, auth.KindAgent, auth.KindAPI)
	if err != nil {
		return nil, nil, withHelp(err)
	}
	caller := token.Principal()
	caller.ThroughAgent = true
	switch {
	case !caller.Scoped() && !caller.Can(auth.Viewer):
		err = fault.New(fault.Forbidden, "a %s token only issues others; use an agent token that it issued", caller.Role)
	case !s.inFlight.enter(token.ID):
		err = fault.New(fault.Overloaded, "this token has %d requests open, which is the limit", MaxInFlight)
	default:
		return auth.With(live, caller), func() { s.inFlight.leave(token.ID); stop() }, nil
	}
	stop()
	return nil, nil, err
}

func withHelp(err error) error {
	if fault.Is(err, fault.Unauthenticated) {
		return fault.New(fault.Unauthenticated, "%v. %s", err, howToGetAToken)
	}
	return err
}

// A tally counts each token's open requests.
type tally struct {
	mu   sync.Mutex
	open map[string]int
}

func (t *tally) enter(token string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]int{}
	}
	if t.open[token] == MaxInFlight {
		return false
	}
	t.open[token]++
	return true
}

func (t *tally) leave(token string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open[token]--; t.open[token] == 0 {
		delete(t.open, token)
	}
}
