package tools

import (
	"errors"
	"fmt"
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
		res.Body = http.MaxBytesReader(nil, res.Body, maxResponseBytes)
	}
	return res, err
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
