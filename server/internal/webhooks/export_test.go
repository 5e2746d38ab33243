package webhooks

import (
	"net/http"
	"testing"
)

// UseTransport sends every message through transport until the test ends.
func UseTransport(t *testing.T, transport *http.Transport) {
	usual := client.Transport
	client.Transport = transport
	t.Cleanup(func() { client.Transport = usual })
}
