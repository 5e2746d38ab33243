package console

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestAWebhookIsMadeWatchedAndSentAMessageAgain(t *testing.T) {
	const secret = "c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"
	var accepting atomic.Bool
	var accepted atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if accepting.Load() {
			accepted.Add(1)
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	s := server.Start(t, "--demo")
	tab := browser.Open(t, s.SignInURL)
	press(t, tab, "Webhooks")
	press(t, tab, "New webhook")
	for _, field := range [][2]string{{"name", "billing"}, {"url", receiver.URL}, {"events", "run.succeeded"}} {
		fill(t, tab, field[0], field[1])
	}
	press(t, tab, "Save")
	tab.WaitText("is required for a new webhook")
	tab.TakeErrors() // the browser reports the 422
	fill(t, tab, "secret", secret)
	press(t, tab, "Save")
	tab.WaitText("Saved.")
	inspect(t, tab, "webhook")
	if strings.Contains(browser.Eval[string](tab, "document.documentElement.outerHTML"), secret) {
		t.Error("the page holds the secret")
	}

	press(t, tab, "What it was sent")
	tab.WaitText("No messages")
	s.Do(http.MethodPost, "/api/flows/price-line/runs", `{"input": {"quantity": 2, "cents": 21}}`).Want(http.StatusAccepted)
	tab.WaitText("Retrying")
	inspect(t, tab, "webhook-messages")
	accepting.Store(true)
	press(t, tab, "Send again")
	tab.WaitUntil(`document.querySelector("tbody .badge").textContent === "Delivered"`)
	before := accepted.Load()
	press(t, tab, "Send again")
	apitest.Eventually(t, "the message comes again", func() bool { return accepted.Load() > before })
}
