package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// collector posts spans as OTLP over HTTP. It stands in for the SDK's own client,
// which would link all of gRPC into the binary.
type collector struct {
	url    string
	header http.Header
	client http.Client
	log    *slog.Logger
}

func newCollector(endpoint, headers string, log *slog.Logger) (*collector, error) {
	if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--otlp-endpoint must be a collector's OTLP/HTTP address, such as http://localhost:4318")
	}
	c := &collector{
		url:    strings.TrimSuffix(strings.TrimRight(endpoint, "/"), "/v1/traces") + "/v1/traces",
		header: http.Header{"Content-Type": {"application/x-protobuf"}},
		client: http.Client{
			Transport:     http.DefaultTransport.(*http.Transport).Clone(),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		log: log,
	}
	for pair := range strings.FieldsFuncSeq(headers, func(r rune) bool { return r == ',' }) {
		name, value, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(value)
		if !found || err != nil {
			return nil, errors.New("STEPWELL_OTLP_HEADERS must be written like name=value,other=value, with any % or comma percent-encoded")
		}
		c.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return c, nil
}

func (c *collector) Start(context.Context) error { return nil }

func (c *collector) Stop(context.Context) error {
	c.client.CloseIdleConnections()
	return nil
}

// UploadTraces logs a failure itself, since the SDK would report it past the server's log.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	if err := c.post(ctx, spans); err != nil {
		c.log.Warn("spans were dropped", "error", err)
	}
	return nil
}

func (c *collector) post(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // the same bytes as an export request
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	return nil
}
