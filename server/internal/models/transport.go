package models

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxResponseBytes = 64 << 20
	maxErrorBytes    = 64 << 10 // as much of a refusal as is read
	maxRetryAfter    = time.Minute
	// drainTime is how long a finished answer may take to end its response.
	// Reading to the end lets the next turn use the same connection.
	drainTime = 100 * time.Millisecond
)

// connections is shared by all profiles, and keeps enough idle connections for
// hundreds of concurrent runs.
var connections = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 256
	return t
}()

// guardedTransport bounds what a provider can do to a turn: stay silent for longer
// than patience, answer without end, or send the key elsewhere by a redirect.
type guardedTransport struct{ patience time.Duration }

func newHTTPClient(spec Spec) *http.Client {
	return &http.Client{Transport: guardedTransport{spec.patience()}}
}

func (g guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(g.patience, func() {
		cancel(fmt.Errorf("the provider sent nothing for %s, the profile's timeout", g.patience))
	})
	res, err := connections.RoundTrip(req.WithContext(ctx))
	if err != nil {
		timer.Stop()
		cancel(nil)
		return nil, err
	}
	var content io.Reader = http.MaxBytesReader(nil, res.Body, maxResponseBytes)
	if res.StatusCode >= http.StatusBadRequest {
		content = io.LimitReader(content, maxErrorBytes)
	}
	res.Body = &guardedBody{content, res.Body, g.patience, timer, cancel}
	if res.StatusCode/100 == 3 {
		res.Body.Close()
		note := fmt.Sprintf("baseUrl redirects to %s; redirects are not followed", res.Header.Get("Location"))
		res.StatusCode, res.Body = http.StatusMisdirectedRequest, io.NopCloser(strings.NewReader(note))
	}
	if !worthRepeating(res) {
		res.Header.Set("X-Should-Retry", "false") // both SDKs obey it
	}
	return res, nil
}

// worthRepeating is false for a refusal that a minute's wait will not end.
func worthRepeating(res *http.Response) bool {
	if wait, _ := strconv.ParseFloat(res.Header.Get("Retry-After"), 64); wait > maxRetryAfter.Seconds() {
		return false
	} else if res.StatusCode != http.StatusTooManyRequests {
		return true
	}
	body, _ := io.ReadAll(res.Body) // a refusal that breaks off is a refusal still
	res.Body.Close()
	res.Body = io.NopCloser(bytes.NewReader(body))
	return !isUnpaid(string(body))
}

type guardedBody struct {
	body     io.Reader
	closer   io.Closer
	patience time.Duration
	timer    *time.Timer
	cancel   context.CancelCauseFunc
}

func (b *guardedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.patience)
	return b.body.Read(p)
}

func (b *guardedBody) Close() error {
	b.timer.Reset(drainTime)
	_, _ = io.Copy(io.Discard, b.body)
	b.timer.Stop()
	defer b.cancel(nil)
	return b.closer.Close()
}
