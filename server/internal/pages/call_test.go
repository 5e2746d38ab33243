package pages_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
)

var save = pages.Call{ID: "call-1", RunID: "run-1", Request: wire.Request{Action: "save"}}

// calling starts save in ada's tab "t", and returns a function that waits for its outcome.
func calling(ctx context.Context, hub *pages.Hub, onStep func(page.Progress)) func() (page.Receipt, error) {
	var receipt page.Receipt
	failure := make(chan error, 1)
	go func() {
		var err error
		receipt, err = hub.Call(ctx, pages.Tab{ID: "t", Subject: ada}, save, onStep)
		failure <- err
	}()
	return func() (page.Receipt, error) { err := <-failure; return receipt, err }
}

func TestACallReportsItsStepsAndLinksItsReceipt(t *testing.T) {
	s, token := shop(t)
	tab := tabtest.Connect(t, s.URL, "shop", token, "t", "save")
	impostor := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "bob"), "t", "save")
	var steps []int
	outcome := calling(t.Context(), s.Node.Pages, func(p page.Progress) { steps = append(steps, p.Index) })
	call := tab.Await(wire.Call)
	impostor.Answer(call, page.Receipt{ID: "forged"})
	impostor.Await(wire.Ack)
	for index := range 3 {
		tab.Send(wire.Message{Type: wire.Progress, ID: call.ID, Step: &page.Progress{StepReport: page.StepReport{Index: index + 1}}})
	}
	tab.Answer(call, page.Receipt{ID: "real", OK: true})
	if receipt, err := outcome(); receipt.ID != "real" || !slices.Equal(steps, []int{1, 2, 3}) {
		t.Fatalf("got %+v (%v) after steps %v", receipt, err, steps)
	}
	tab.Await(wire.Ack)
	if got := s.Get("/api/receipts?runId=run-1").Field("value.#.id").Raw; got != `["real"]` {
		t.Errorf("the run has receipts %s", got)
	}
	if receipt, err := calling(t.Context(), s.Node.Pages, nil)(); receipt.ID != "real" {
		t.Errorf("a repeat gave %+v (%v)", receipt, err)
	}
}

func TestACallTellsNeverSentFromUnknown(t *testing.T) {
	s, token := shop(t)
	if _, err := calling(t.Context(), s.Node.Pages, nil)(); !errors.Is(err, pages.ErrNotSent) {
		t.Errorf("with no tab: %v", err)
	}
	tab := tabtest.Connect(t, s.URL, "shop", token, "t")
	outcome := calling(t.Context(), s.Node.Pages, nil)
	tab.Await(wire.Call)
	_ = tab.Conn.CloseNow()
	if _, err := outcome(); !errors.Is(err, pages.ErrTabGone) {
		t.Errorf("after the tab closed: %v", err)
	}

	s.Restart()
	tabtest.Connect(t, s.URL, "shop", token, "t").Deliver(page.Receipt{ID: "late", CallID: save.ID})
	if run := s.Get("/api/receipts/late").Field("runId").String(); run != save.RunID {
		t.Errorf("the late receipt links to %q", run)
	}
}

func TestANewerSocketReplacesTheSameTab(t *testing.T) {
	s, token := shop(t)
	old := tabtest.Connect(t, s.URL, "shop", token, "t", "before")
	outcome := calling(t.Context(), s.Node.Pages, nil)
	old.Await(wire.Call)
	newer := tabtest.Connect(t, s.URL, "shop", token, "t", "after")
	if _, err := outcome(); !errors.Is(err, pages.ErrTabGone) {
		t.Errorf("the call gave %v", err)
	}
	wantClose(t, old, websocket.StatusNormalClosure, "newer connection")

	outcome = calling(t.Context(), s.Node.Pages, nil)
	call := newer.Await(wire.Call)
	s.Node.Pages.Cancel(pages.Tab{ID: "t", Subject: ada}, call.ID)
	newer.Await(wire.Cancel)
	newer.Answer(call, page.Receipt{ID: "r"})
	if _, err := outcome(); err != nil {
		t.Error(err)
	}
	if got := s.Get("/api/pages").Field("value.#.catalogue.tools.0.id").Raw; got != `["after"]` {
		t.Errorf("the tabs offer %s", got)
	}
}

func TestPickPrefersTheNamedTabThenTheLastFocused(t *testing.T) {
	s, token := shop(t)
	offers := make(chan auth.Subject, 100)
	defer s.Node.Pages.OnOffer(func(user auth.Subject) { offers <- user })()
	tabs := map[string]*tabtest.Tab{}
	for id, action := range map[string]string{"a": "save", "b": "save", "c": "print"} {
		tabs[id] = tabtest.Connect(t, s.URL, "shop", token, id, action)
	}
	if user := <-offers; user != ada {
		t.Errorf("heard of %v", user)
	}
	for _, id := range []string{"b", "a", "c"} {
		for _, focused := range []bool{true, false} {
			tabs[id].Send(wire.Message{Type: wire.Moved, Place: &wire.Place{Focused: focused}})
		}
		tabs[id].Sync()
	}
	pick := func(user auth.Subject, preferred, action string) string {
		tab, _ := s.Node.Pages.Pick(t.Context(), user, preferred, action)
		return tab.ID
	}
	got := []string{pick(ada, "", "save"), pick(ada, "b", "save"), pick(ada, "gone", "save@1"), pick(ada, "", ""), pick(ada, "", "pay"), pick(auth.Subject{App: "shop", User: "bob"}, "a", "save")}
	if want := []string{"a", "b", "a", "c", "", ""}; !slices.Equal(got, want) {
		t.Errorf("picked %q, want %q", got, want)
	}
	_ = tabs["a"].Conn.CloseNow()
	apitest.Eventually(t, "the other tab is picked", func() bool { return pick(ada, "a", "save") == "b" })
}

func TestDescribeAsksTheTab(t *testing.T) {
	s, token := shop(t)
	tab := tabtest.Connect(t, s.URL, "shop", token, "t")
	titles := make(chan string)
	go func() {
		description, _ := s.Node.Pages.Describe(t.Context(), pages.Tab{ID: "t", Subject: ada}, page.Query{Search: "late"})
		titles <- description.Title
	}()
	asked := tab.Await(wire.Describe)
	tab.Send(wire.Message{Type: wire.Result, ID: asked.ID, Description: &page.Description{Title: asked.Query.Search + " orders"}})
	if title := <-titles; title != "late orders" {
		t.Errorf("got %q", title)
	}
}
