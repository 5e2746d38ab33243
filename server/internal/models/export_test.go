package models

import (
	"net/http"
	"testing"
)

// UseTransport sends every model's requests through transport until the test ends.
func UseTransport(t *testing.T, transport *http.Transport) {
	usual := connections
	connections = transport
	t.Cleanup(func() { connections = usual })
}
