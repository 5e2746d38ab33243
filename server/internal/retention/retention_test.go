package retention_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/retention"
)

const day = flows.Duration(24 * time.Hour)

func sweep(s *nodetest.Server, policy retention.Policy, later time.Duration) {
	s.T.Helper()
	if err := policy.Sweep(s.T.Context(), s.Node.DB, time.Now().Add(later)); err != nil {
		s.T.Fatal(err)
	}
}

func rows(s *nodetest.Server, tables ...string) string {
	counts := make([]int, len(tables))
	for i, table := range tables {
		if err := s.Node.DB.Read(s.T.Context()).QueryRow(`SELECT COUNT(*) FROM ` + table).Scan(&counts[i]); err != nil {
			s.T.Fatal(err)
		}
	}
	return fmt.Sprint(counts)
}

func TestOldTreesGoWholeAndLiveOnesStayWhole(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	lab := &agenttest.Lab{Client: s.Client}
	lab.Flow("leaf", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	lab.Flow("tree", `{"flowKind":"workflow","entry":"a","edges":[{"from":"a","to":"b"}],"nodes":[
		{"id":"a","type":"forEach","items":"${input.items}","flow":{"flowId":"leaf"}},{"id":"b","type":"human","inputType":"confirmation","prompt":"Done?"}]}`)
	request := map[string]any{"input": map[string]any{"items": make([]int, 120)}, "subject": map[string]string{"app": "shop", "user": "ada"}}
	live, ended := lab.Start("tree", request).Settle(), lab.Start("tree", request).Settle().Answer(true)
	s.Do(http.MethodPost, "/api/flows/leaf/runs?wait=30s", nil, "Idempotency-Key", "k").Want(http.StatusOK)

	sweep(s, retention.Policy{}, 9999*time.Hour)
	sweep(s, retention.Policy{Runs: day}, 23*time.Hour)
	agenttest.Equal(t, rows(s, "runs"), "[243]")
	sweep(s, retention.Policy{Runs: day}, 25*time.Hour)
	agenttest.Equal(t, rows(s, "runs"), "[121]")
	s.Do(http.MethodGet, ended.Path(), nil).Want(http.StatusNotFound)

	live.Answer(true).Has("status", `"Succeeded"`)
	sweep(s, retention.Policy{Runs: day}, 25*time.Hour)
	agenttest.Equal(t, rows(s, "runs", "run_events", "run_waits", "run_requests", "input_requests", "input_recipients"), "[0 0 0 0 0 0]")
}

func TestAReceiptStaysWhileItsRunMayGoOn(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "tab-1", "save")
	lab := &agenttest.Lab{Client: s.Client}
	lab.Flow("save", `{"flowKind":"workflow","entry":"a","edges":[{"from":"a","to":"b"}],"nodes":[
		{"id":"a","type":"page","action":"save"},{"id":"b","type":"human","inputType":"confirmation","prompt":"Done?"}]}`)
	run := lab.Start("save", `{"subject":{"app":"shop","user":"ada"}}`)
	tab.Answer(tab.Await(wire.Call), page.Receipt{ID: "of-run", OK: true, Action: "save"})
	tab.Deliver(page.Receipt{ID: "by-hand", OK: true, Action: "save"})
	run = run.Settle()

	sweep(s, retention.Policy{Receipts: day}, 25*time.Hour)
	agenttest.Equal(t, s.Get("/api/receipts").Field("value.#.id").Raw, `["of-run"]`)
	run.Answer(true)
	sweep(s, retention.Policy{Receipts: day}, 25*time.Hour)
	agenttest.Equal(t, rows(s, "receipts", "runs"), "[0 1]")
}

func TestAConversationKeepsItsRunsUntilItGoesItself(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	agenttest.New(s.Client, "openai").Answers("router", modeltest.InTurn(modeltest.Say("Hello")))
	ada := s.As(s.PageToken("shop", "ada"))
	for n := range 2 {
		ada.Do(http.MethodPost, "/api/assistant/conversations/c1/messages", `{"text":"Hi"}`).Want(http.StatusAccepted)
		apitest.Eventually(t, "it is answered", func() bool { return s.Get("/api/flowRuns?status=Succeeded").Field("value.#").Int() == int64(n+1) })
	}
	tables := []string{"conversations", "conversation_messages", "runs", "token_use"}
	sweep(s, retention.Policy{Runs: day, Conversations: 2 * day}, 25*time.Hour)
	agenttest.Equal(t, rows(s, tables...), "[1 2 2 2]")
	sweep(s, retention.Policy{Runs: day, Conversations: 2 * day}, 49*time.Hour)
	agenttest.Equal(t, rows(s, tables...), "[0 0 0 0]")
}
