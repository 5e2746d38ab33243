package pagestep_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestARunWaitsOnlySoLongForTheTabThatHasItsCall(t *testing.T) {
	limittest.Waits(t, "Runs: Wait for the tab that has a call", "WaitingForInput", func(t *testing.T, d time.Duration) error {
		s := &shop{Server: nodetest.StartInMemory(t), t: t}
		s.PutApp("shop", tabtest.Origin)
		tab := tabtest.DialWith(s.Client, tabtest.Origin)
		tab.Send(tabtest.Hello("shop", s.PageToken("shop", "ann"), "one"))
		tab.Await(wire.Flows)
		tab.Offer("save")
		s.start(ann, save)
		s.expect(tab, "save", false)
		_ = tab.Conn.CloseNow()
		time.Sleep(d)
		synctest.Wait()
		status := s.Get("/api/flowRuns/" + s.runID).Field("status").Str
		return limittest.ErrorIf(status != "WaitingForPage", status)
	})
}
