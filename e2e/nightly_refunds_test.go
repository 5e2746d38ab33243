package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// helpDesk pays whatever it is asked to, so a repeat would show.
type helpDesk struct {
	mu   sync.Mutex
	paid []string
}

func (d *helpDesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == "/tickets" {
		var tickets []any
		for i, text := range []string{"It arrived damaged", "Where is my invoice?", "The lamp is damaged", "A damaged box", "damaged again"} {
			tickets = append(tickets, map[string]any{"id": fmt.Sprint("T", i), "orderId": fmt.Sprint("SO-", i), "paidCents": 900, "text": text})
		}
		_ = json.NewEncoder(w).Encode(tickets)
		return
	}
	body, _ := io.ReadAll(r.Body)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.paid = append(d.paid, gjson.GetBytes(body, "[ticketId,cents]").Raw)
	_, _ = io.WriteString(w, `{"paid":true}`)
}

func (d *helpDesk) payments() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(slices.Sorted(slices.Values(d.paid)), " ")
}

func TestNightlyRefundsWaitForTheirApprovalsAcrossACrashAndArePaidOnce(t *testing.T) {
	t.Parallel()
	desk := &helpDesk{}
	service := httptest.NewServer(desk)
	defer service.Close()
	provider := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Last().Text, "damaged") {
			return modeltest.Say(`{"cents":500,"reason":"It is damaged."}`)
		}
		return modeltest.Say(`{"cents":0,"reason":"Only a question."}`)
	})
	s := server.Start(t)
	s.Do(http.MethodPut, "/api/models/default", map[string]string{"provider": "openai", "model": "m-1", "baseUrl": provider.URL + "/v1"}).Want(http.StatusOK)

	example, err := os.ReadFile("../examples/nightly-refunds/refunds.yaml")
	if err != nil {
		t.Fatal(err)
	}
	apply := func(replacements ...string) {
		file := filepath.Join(t.TempDir(), "refunds.yaml")
		text := strings.NewReplacer(append(replacements, "http://localhost:8080", service.URL)...).Replace(string(example))
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := s.Command("apply", "--publish", file).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	// The night is shortened to a second until the first run has begun, and one more has been skipped.
	apply("type: cron\ncron: 30 2 * * *\ntimeZone: Europe/Berlin", "type: interval\nevery: 1s")
	apitest.Eventually(t, "an occurrence is skipped", func() bool {
		return strings.Contains(s.Get("/api/triggers/nightly-refunds").Field("lastNote").Str, "had not ended")
	})
	apply()
	run := "/api/flowRuns/" + s.Get("/api/triggers/nightly-refunds").Field("lastRunId").Str
	apitest.Eventually(t, "four proposals wait", func() bool {
		return s.Get("/api/inputs").Field("value.#").Int() == 4 && s.Get(run).Field("status").Str == "WaitingForInput"
	})
	agenttest.Equal(t, desk.payments(), "")

	decide := func(ticket string, approved bool) {
		question := s.Get("/api/inputs").Field(`value.#(prompt%"Ticket ` + ticket + `:*")`)
		asker := "/api/flowRuns/" + question.Get("runId").Str
		s.Do(http.MethodPost, asker+"/inputs/"+question.Get("id").Str+"/response", map[string]bool{"value": approved}).Want(http.StatusAccepted)
		apitest.Eventually(t, ticket+" is settled", func() bool { return s.Get(asker).Field("endedAt").Exists() })
	}
	decide("T3", true)
	s.Kill()
	s.Restart()
	agenttest.Equal(t, desk.payments(), `["T3",500]`)
	decide("T2", false)
	decide("T0", true)
	decide("T4", false)

	apitest.Eventually(t, "the night's run succeeds", func() bool { return s.Get(run).Field("status").Str == "Succeeded" })
	agenttest.Equal(t, desk.payments(), `["T0",500] ["T3",500]`)
	agenttest.Equal(t, len(provider.Requests()), 5)
	agenttest.Equal(t, s.Get("/api/flowRuns?topLevel=true").Field("value.#.startedBy").Raw, `["trigger:nightly-refunds"]`)
	agenttest.Equal(t, s.Get(run).Field("output.#.error.code").Raw, `["DECLINED","DECLINED"]`)
}
