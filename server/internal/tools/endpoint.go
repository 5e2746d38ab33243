package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"
)

// callEndpoint makes one request to an HTTP tool, and returns the body of a 2xx answer.
func callEndpoint(ctx context.Context, src *source, call Call, subject string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, src.timeout(), errTimeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := newRequest(ctx, src, call)
	if err != nil {
		return "", src.fail(CodeUnavailable, "cannot be called", err.Error())
	}
	if subject != "" {
		req.Header.Set(SubjectHeader, subject)
	}
	transport := singleUse
	if src.Idempotent != nil && *src.Idempotent {
		transport = pooled
	}

	res, err := src.client(transport).Do(req)
	if _, offHost := errors.AsType[offHostError](err); offHost {
		// The endpoint did get the call, and may have acted before it redirected.
		return "", unknownOutcome{src.fail(CodeFailed, "answered with a redirect that was refused", cause(err))}
	}
	if err != nil && !connected.Load() {
		return "", src.fail(CodeUnavailable, "cannot be reached", cause(err))
	}
	if err != nil {
		return "", src.lost(ctx, err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(io.LimitReader(res.Body, maxResultBytes+1))
	switch status := res.StatusCode; {
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout: // a proxy lost the real answer
		return "", unknownOutcome{src.fail(CodeFailed, "answered "+res.Status, string(body))}
	case status/100 != 2 && res.Request.Method != req.Method: // a 303 took the call, and only fetching its result failed
		return "", unknownOutcome{src.fail(CodeFailed, "redirected to a result that answered "+res.Status, string(body))}
	case status/100 != 2:
		return "", src.fail(CodeFailed, "answered "+res.Status, string(body))
	case err != nil:
		return "", src.lost(ctx, err)
	case len(body) > maxResultBytes:
		return "", unknownOutcome{src.tooMuchOutput()}
	}
	return strings.TrimPrefix(string(body), "\uFEFF"), nil
}

// lost describes a call that was sent and got no whole answer.
func (src *source) lost(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), errTimeout) {
		return unknownOutcome{src.fail(CodeLimit, fmt.Sprintf("did not answer within its timeout of %s", src.timeout()), "")}
	}
	return unknownOutcome{src.fail(CodeFailed, "lost its connection", cause(err))}
}

func (src *source) tooMuchOutput() error {
	return src.fail(CodeLimit, fmt.Sprintf("gave more than %d MiB of output", maxResultBytes>>20), "")
}

var slot = regexp.MustCompile(`\{[^{}/]+\}`)

// newRequest puts the arguments in the URL's slots, and in the query of a GET
// or DELETE or else the body.
func newRequest(ctx context.Context, src *source, call Call) (*http.Request, error) {
	address, used, err := fillSlots(src.URL, call.Arguments)
	if err != nil {
		return nil, err
	}
	method := cmp.Or(src.Method, http.MethodPost)
	var body io.Reader
	if method != http.MethodGet && method != http.MethodDelete {
		body = bytes.NewReader(call.Arguments)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json, text/*;q=0.9")
	req.Header.Set("Idempotency-Key", call.OperationID)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
		return req, nil
	}
	query, fixed := req.URL.Query(), req.URL.Query()
	for name, value := range gjson.ParseBytes(call.Arguments).Map() {
		if fixed.Has(name) {
			return nil, fmt.Errorf("argument %q would replace a value that the tool's url fixes", name)
		}
		if !slices.Contains(used, name) {
			for _, item := range value.Array() { // a list repeats the name, and null leaves it out
				query.Add(name, item.String())
			}
		}
	}
	req.URL.RawQuery = query.Encode()
	return req, nil
}

// fillSlots replaces each {name} with that argument, as exactly one path segment.
func fillSlots(template string, arguments []byte) (address string, used []string, err error) {
	if !strings.Contains(template, "{") {
		return template, nil, nil
	}
	values := gjson.ParseBytes(arguments).Map()
	address = slot.ReplaceAllStringFunc(template, func(match string) string {
		name := match[1 : len(match)-1]
		value := values[name]
		// Some servers decode an escaped slash before they resolve dots.
		parts := strings.FieldsFunc(value.String(), func(r rune) bool { return r == '/' || r == '\\' })
		if value.Type == gjson.JSON || len(parts) == 0 || slices.Contains(parts, ".") || slices.Contains(parts, "..") {
			err = fmt.Errorf(`argument %q is part of the path, so it must be a number or a string other than "", "." and ".."`, name)
		}
		used = append(used, name)
		return url.PathEscape(value.String())
	})
	return address, used, err
}
