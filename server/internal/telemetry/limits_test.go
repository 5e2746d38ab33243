package telemetry_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestOnlyTheNewestReceiptsOfARunGetSpans(t *testing.T) {
	limittest.Keeps(t, "Traces: Receipts of one run", func(n int) int {
		var spans atomic.Int64
		collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			spans.Add(int64(bytes.Count(body, []byte("tab save"))))
		}))
		t.Cleanup(collector.Close)
		s := nodetest.Start(t, func(c *node.Config) { c.OTLPEndpoint, c.TraceRatio = collector.URL, 1 })
		s.PutApp("shop", tabtest.Origin)
		tab, lab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "tab", "save"), &agenttest.Lab{Client: s.Client}
		lab.Flow("save", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"page","action":"save"}]}`)
		run := lab.Start("save", `{"subject":{"app":"shop","user":"ada"}}`)
		call := tab.Await(wire.Call)
		for i := range n - 1 {
			tab.Send(tabtest.Receipt(page.Receipt{ID: fmt.Sprint("r", i), CallID: call.ID, Action: "save", OK: true}))
		}
		for stored := 0; stored < n-1; {
			stored += len(tab.Await(wire.Ack).IDs)
		}
		tab.Answer(call, page.Receipt{ID: "last", OK: true})
		run.Settle()
		s.Restart()
		return int(spans.Load())
	})
}
