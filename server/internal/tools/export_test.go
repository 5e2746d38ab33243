package tools

import (
	"net/http"
	"testing"
)

// UseTransport sends the calls that are not idempotent through transport until the test ends.
func UseTransport(t *testing.T, transport *http.Transport) {
	usual := singleUse
	singleUse = transport
	t.Cleanup(func() { singleUse = usual })
}
