package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// MaxRequestBytes bounds a request's body.
const MaxRequestBytes = 4 << 20

const (
	sessionHeader  = "Mcp-Session-Id"
	revisionHeader = "Mcp-Protocol-Version"
	// sessionless is the first revision with no handshake, in which closing a
	// request cancels it. Revisions are dates, so they compare as text.
	sessionless = "2026-07-28"
)

// Why a request's wait ends early, if not with its token.
var (
	errCancelled = fault.New(fault.Unavailable, "the client cancelled the request")
	errOutOfTime = fault.New(fault.Unavailable, "the server could not wait any longer")
)

// An exchange is one HTTP request of one caller.
type exchange struct {
	*Server
	ctx        context.Context // its cause says why it ended
	end        context.CancelCauseFunc
	connection context.Context // ends when the client goes away
	caller     auth.Principal
	protocol   *sdk.Server
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// withdrawn reports whether a wait ended because the work is no longer wanted.
func withdrawn(ctx context.Context) bool {
	cause := context.Cause(ctx)
	return errors.Is(cause, errCancelled) || errors.Is(cause, auth.ErrRevoked)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := s.serve(w, r); err != nil {
		s.WriteError(w, err)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) error {
	if err := s.checkSite(r); err != nil {
		return err
	}
	ctx, leave, err := s.admit(r)
	if err != nil {
		return err
	}
	defer leave()
	x := &exchange{Server: s, connection: r.Context(), caller: auth.From(ctx), protocol: s.protocol}
	x.ctx, x.end = context.WithCancelCause(ctx)
	defer x.end(nil)

	// In the older revisions a call outlives its connection, and its cancellation may follow.
	modern := r.Header.Get(revisionHeader) >= sessionless
	if modern {
		defer context.AfterFunc(r.Context(), func() { x.end(errCancelled) })()
	}
	defer context.AfterFunc(s.Stopping, func() { x.end(errOutOfTime) })()

	r = r.WithContext(context.WithValue(r.Context(), exchangeKey{}, x))
	out := newStream(w)
	switch {
	case modern && r.Header.Get("Mcp-Method") == "subscriptions/listen":
		return x.listen(out, func() { s.transport.ServeHTTP(out, r) })
	case !modern && r.Method == http.MethodGet && r.Header.Get(sessionHeader) != "":
		return x.listen(out, func() { x.serveStandalone(out, r) })
	case !modern && r.Method == http.MethodPost:
		return x.serveInSession(out, r)
	}
	s.transport.ServeHTTP(out, r)
	return nil
}

// serveInSession serves the older revisions, whose cancellation is a request of its
// own that may reach another node. Their session id is stored nowhere: it only tells
// apart the request ids of clients that share a token.
func (x *exchange) serveInSession(w http.ResponseWriter, r *http.Request) error {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxRequestBytes+1))
	if err != nil {
		return fault.New(fault.Malformed, "the request's body cannot be read")
	}
	if calls := gjson.GetBytes(body, "#").Int(); calls > MaxInFlight {
		return fault.New(fault.TooLarge, "the batch has %d messages, and the limit is %d", calls, MaxInFlight)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	topic := func(requestID string) string {
		return fmt.Sprintf("mcp-cancel/%s/%x", x.caller.TokenID, sha256.Sum256([]byte(r.Header.Get(sessionHeader)+" "+gjson.GetBytes(body, requestID).Raw)))
	}
	switch gjson.GetBytes(body, "method").Str {
	case "initialize":
		w.Header().Set(sessionHeader, rand.Text())
	case "tools/call":
		defer x.Bus.Subscribe(topic("id"), func([]byte) { x.end(errCancelled) })()
	case "notifications/cancelled":
		x.Bus.Publish(topic("params.requestId"), nil)
	}
	x.transport.ServeHTTP(w, r)
	return nil
}
