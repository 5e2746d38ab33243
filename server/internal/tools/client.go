package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/registry"
)

const (
	maxRedirects = 5
	// maxResponseBytes leaves room for an MCP result's parts that are not passed on.
	maxResponseBytes = 16 << 20
)

// Go resends a request that has an Idempotency-Key when a connection that it
// reused turns out to be closed, even if the server had read it. Calls that must
// not repeat therefore get a connection of their own.
var pooled, singleUse = newTransport(true), newTransport(false)

func newTransport(reuse bool) *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.DisableKeepAlives = 1024, 256, !reuse
	return t
}

// offHostError is a request that was not made, or a redirect that was not followed.
type offHostError struct{ reason string }

func (e offHostError) Error() string { return e.reason }

// namedHost adds a tool's headers to each request, and lets none go to any
// scheme, host or port other than those of its URL.
type namedHost struct {
	src  *source
	next http.RoundTripper
}

func (src *source) client(next http.RoundTripper) *http.Client {
	return &http.Client{Transport: namedHost{src, next}, CheckRedirect: checkRedirect}
}

func (h namedHost) RoundTrip(req *http.Request) (*http.Response, error) {
	if origin := req.URL.Scheme + "://" + req.URL.Host; !registry.SameOrigin(h.src.URL, origin) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, offHostError{fmt.Sprintf("it leads to %s, which is not the host in the tool's url", origin)}
	}
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "stepwell")
	for _, headers := range []map[string]string{h.src.Headers, h.src.secrets} {
		for name, value := range headers {
			req.Header.Set(name, strings.TrimSpace(value))
		}
	}
	res, err := h.next.RoundTrip(req)
	if err == nil {
		res.Body = boundedBody{http.MaxBytesReader(nil, res.Body, maxResponseBytes), req.Context()}
	}
	return res, err
}

var errOversize = fmt.Errorf("gave a response of more than %d MiB", maxResponseBytes>>20)

type oversizeKey struct{}

// untilOversize returns a context that ends with errOversize if a response to it is too
// large. The MCP client does not say why it stopped reading one.
func untilOversize(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	return context.WithValue(ctx, oversizeKey{}, cancel), cancel
}

type boundedBody struct {
	io.ReadCloser
	ctx context.Context
}

func (b boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		if cancel, ok := b.ctx.Value(oversizeKey{}).(context.CancelCauseFunc); ok {
			cancel(errOversize)
		}
	}
	return n, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch last := earlier[len(earlier)-1]; {
	case len(earlier) > maxRedirects:
		return offHostError{fmt.Sprintf("there were more than %d", maxRedirects)}
	case next.Method != last.Method && next.Response.StatusCode != http.StatusSeeOther && next.URL.Host == last.URL.Host:
		return offHostError{fmt.Sprintf("it would turn the %s into a GET and drop the arguments; put %s in the tool's url", last.Method, next.URL.Path)}
	}
	return nil
}

// cause returns err without the request's address, whose query may hold arguments.
func cause(err error) string {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err.Error()
	}
	return err.Error()
}
