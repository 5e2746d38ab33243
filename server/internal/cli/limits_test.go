package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

// It really waits, so it stays a third away from the limit on each side.
func TestCompletionWaitsForTheServerOnlySoLong(t *testing.T) {
	t.Parallel()
	limit := limittest.Duration(t, "Shell completion: Wait for the server")
	for takes, want := range map[time.Duration]bool{limit * 2 / 3: true, limit * 4 / 3: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(takes)
			_, _ = io.WriteString(w, `{"value":[{"id":"refund"}]}`)
		}))
		t.Cleanup(server.Close)
		_, offered, _ := runWithEnv(t, "__complete run re", map[string]string{"STEPWELL_URL": server.URL, "STEPWELL_TOKEN": "any"})
		if strings.Contains(offered, "refund") != want {
			t.Errorf("with a server that takes %s it offered %q", takes, offered)
		}
	}
}
