package pagestep_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// shop is a server with one user, and one run of page nodes that each call "save".
type shop struct {
	*nodetest.Server
	t     *testing.T
	token string
	runID string
}

var ann = auth.Subject{App: "shop", User: "ann"}

func newShop(t *testing.T) *shop {
	s := &shop{Server: nodetest.Start(t), t: t}
	s.PutApp("shop", tabtest.Origin)
	s.token = s.PageToken("shop", "ann")
	return s
}

func (s *shop) open(id string, actions ...string) *tabtest.Tab {
	return tabtest.Connect(s.t, s.URL, "shop", s.token, id, actions...)
}

func (s *shop) close(tab *tabtest.Tab, id string) {
	_ = tab.Conn.CloseNow()
	apitest.Eventually(s.t, "the tab is gone", func() bool { _, ok := s.Node.Pages.Tab(s.t.Context(), ann, id); return !ok })
}

var (
	save  = flows.Node{Type: flows.NodePage, Action: "save", Args: json.RawMessage(`{"n": 1}`)}
	pause = flows.Node{Type: flows.NodeHuman, InputType: flows.InputText}
)

func (s *shop) start(subject auth.Subject, nodes ...flows.Node) {
	definition := flows.Definition{Kind: flows.KindWorkflow, Entry: "a", Nodes: nodes}
	for i := range nodes {
		if nodes[i].ID = string(rune('a' + i)); i > 0 {
			definition.Edges = append(definition.Edges, flows.Edge{From: nodes[i-1].ID, To: nodes[i].ID})
		}
	}
	snapshot := flows.NewSnapshot(&flows.Pinned{ID: "test", Definition: definition}, nil, nil)
	run, err := s.Node.Runs.Start(s.t.Context(), runs.Request{Snapshot: snapshot, Subject: subject})
	if err != nil {
		s.t.Fatal(err)
	}
	s.runID = run.ID
}

func (s *shop) reach(status runs.Status) (run apitest.Response) {
	s.t.Helper()
	apitest.Eventually(s.t, "the run is "+string(status), func() bool {
		run = s.Get("/api/flowRuns/" + s.runID)
		if run.Field("endedAt").Exists() && run.Field("status").Str != string(status) {
			s.t.Fatalf("the run ended as %s", run.Body)
		}
		return run.Field("status").Str == string(status)
	})
	return run
}

func (s *shop) fails(status runs.Status, code string) {
	s.t.Helper()
	if run := s.reach(status); run.Field("error.code").Str != code {
		s.t.Fatalf("want %s in %s", code, run.Body)
	}
}

func (s *shop) answer(value string) {
	s.t.Helper()
	s.reach(runs.WaitingForInput)
	path := "/api/flowRuns/" + s.runID + "/inputs"
	s.Do("POST", path+"/"+s.Get(path+"?status=open").Field("value.0.id").Str+"/response", map[string]string{"value": value}).Want(202)
}

func (s *shop) retry() { s.Do("POST", "/api/flowRuns/"+s.runID+"/retry", nil).Want(202) }

func (s *shop) expect(tab *tabtest.Tab, action string, ask bool) wire.Message {
	s.t.Helper()
	call := tab.Await(wire.Call)
	if call.Call.Action != action || call.Call.Ask != ask {
		s.t.Fatalf("got %+v, want %s with ask %t", call.Call, action, ask)
	}
	return call
}

// expectNothing holds that the tab has been sent no call.
func (s *shop) expectNothing(tab *tabtest.Tab) {
	s.t.Helper()
	tab.Send(wire.Message{Type: wire.Ping})
	for m, err := tab.Read(); m.Type != wire.Pong; m, err = tab.Read() {
		if err != nil || m.Type == wire.Call {
			s.t.Fatalf("the tab got %+v, %v", m.Call, err)
		}
	}
}

func done() page.Receipt { return page.Receipt{OK: true, ID: store.NewID(), At: 1} }

func failed(failure page.Failure) page.Receipt {
	failure.Message = "it failed"
	return page.Receipt{ID: store.NewID(), At: 1, Error: &failure}
}

func TestAStepReportsProgressAndLinksItsReceipt(t *testing.T) {
	s := newShop(t)
	tab, other := s.open("one", "save"), s.open("two", "print")
	s.start(ann, save)
	call := s.expect(tab, "save", false)
	seen, sent := errors.New("seen"), false
	err := s.Node.Runs.Follow(t.Context(), s.runID, 0, func(events []runs.Event) error {
		if !sent {
			sent = true
			tab.Send(wire.Message{Type: wire.Progress, ID: call.ID, Step: &page.Progress{Total: 4}})
		} else if len(events) > 0 && events[0].Type == pagestep.EventProgress {
			return seen
		}
		return nil
	})
	if !errors.Is(err, seen) || call.Call.Args["n"] != 1.0 {
		t.Errorf("got %v after %+v", err, call.Call)
	}
	receipt := done()
	tab.Answer(call, receipt)
	if run := s.reach(runs.Succeeded); run.Field("output.id").Str != receipt.ID {
		t.Errorf("the run is %s", run.Body)
	}
	if stored := s.Get("/api/receipts?app=shop"); stored.Field("value.0.runId").Str != s.runID {
		t.Errorf("the receipts are %s", stored.Body)
	}
	s.expectNothing(other)
}

func TestAStepThatParkedForATabAsksFirst(t *testing.T) {
	s := newShop(t)
	s.start(ann, save)
	s.reach(runs.WaitingForPage)
	s.Restart()
	stranger := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "bob"), "bobs", "save")
	tab := s.open("one", "print")
	s.expectNothing(tab)
	tab.Send(wire.Message{Type: wire.Catalogue, Catalogue: &page.Catalogue{Tools: []page.Tool{{ID: "save", Kind: "write", Available: true}}}})
	tab.Answer(s.expect(tab, "save", true), done())
	s.reach(runs.Succeeded)
	s.expectNothing(stranger)
}

func TestAStepWithNoTabOrNoSubjectFails(t *testing.T) {
	s := newShop(t)
	brief, elsewhere := save, save
	brief.ExpiresIn, elsewhere.App = flows.Duration(10*time.Millisecond), "other"
	s.start(ann, brief)
	s.fails(runs.TimedOut, runs.CodeExpired)
	s.start(auth.Subject{}, save)
	s.fails(runs.Failed, pagestep.CodeNoSubject)
	s.start(ann, elsewhere)
	s.fails(runs.Failed, pagestep.CodeNoSubject)
}

func TestTheRunStaysWithItsTabWhileThatIsOpen(t *testing.T) {
	s := newShop(t)
	s.Node.PageSteps.Patience = 20 * time.Millisecond
	first := s.open("one", "save")
	s.start(ann, save, pause, save, pause, save)
	first.Answer(s.expect(first, "save", false), done())
	second := s.open("two", "save")
	second.Send(wire.Message{Type: wire.Moved, Place: &wire.Place{URL: tabtest.Origin, Focused: true}})
	second.Sync()
	s.answer("")
	first.Answer(s.expect(first, "save", false), done())
	s.reach(runs.WaitingForInput)
	s.expectNothing(second)
	s.close(first, "one")
	s.answer("")
	second.Answer(s.expect(second, "save", true), done())
	s.reach(runs.Succeeded)
}

func TestACallIsRedeliveredToItsOwnTabUnderTheSameID(t *testing.T) {
	s := newShop(t)
	tab := s.open("one", "save")
	s.start(ann, save)
	call := s.expect(tab, "save", false)
	s.close(tab, "one")
	s.Restart()
	other := s.open("two", "save")
	s.reach(runs.WaitingForPage)
	tab = tabtest.Dial(t, s.URL, tabtest.Origin)
	tab.Send(tabtest.Hello("shop", s.token, "one"))
	again := s.expect(tab, "save", true)
	if again.ID != call.ID {
		t.Errorf("call %s came again as %s", call.ID, again.ID)
	}
	tab.Answer(again, done())
	s.reach(runs.Succeeded)
	s.expectNothing(other)
}

func TestACallLostWithItsTabBecomesAQuestion(t *testing.T) {
	for _, ending := range []string{"fail", "retry", "the receipt turns up"} {
		t.Run(ending, func(t *testing.T) {
			s := newShop(t)
			s.Node.PageSteps.Patience = 20 * time.Millisecond
			tab := s.open("one", "save")
			s.start(ann, save)
			call := s.expect(tab, "save", false)
			other := s.open("two", "save")
			s.close(tab, "one")
			s.reach(runs.WaitingForInput)
			s.expectNothing(other)
			switch ending {
			case "fail":
				s.answer("fail")
				s.fails(runs.Failed, runs.CodeOutcomeUnknown)
			case "retry":
				s.answer("retry")
				fresh := s.expect(other, "save", true)
				if other.Answer(fresh, done()); fresh.ID == call.ID {
					t.Error("the lost call went to another tab")
				}
				s.reach(runs.Succeeded)
			default:
				late := done()
				late.CallID, late.Action = call.ID, "save"
				other.Deliver(late)
				s.answer("retry")
				s.reach(runs.Succeeded)
			}
			s.expectNothing(other)
		})
	}
}

func TestWhatARetryDoesDependsOnTheReceipt(t *testing.T) {
	s := newShop(t)
	tab := s.open("one", "save")
	s.start(ann, save)
	ids := map[string]bool{}
	reply := func(action string, receipt page.Receipt) {
		t.Helper()
		call := s.expect(tab, action, false)
		if ids[call.ID] || action == page.ResumeAction && call.Call.Args["runId"] != "handle" {
			t.Errorf("got %s %+v", call.ID, call.Call)
		}
		ids[call.ID] = true
		tab.Answer(call, receipt)
	}
	reply("save", failed(page.Failure{Code: page.ActionUnavailable, Effect: page.NoEffect}))
	s.fails(runs.Failed, "ACTION_UNAVAILABLE")

	s.retry()
	partial := failed(page.Failure{Code: page.StepFailed, Cause: page.ActionNotFound, Effect: page.NoEffect, Resume: &page.Handle{RunID: "handle"}})
	partial.Flow = &page.FlowReport{Steps: []page.StepReport{{Effect: page.Dispatched}}}
	reply("save", partial)
	s.fails(runs.Failed, "ACTION_NOT_FOUND")

	s.retry()
	reply(page.ResumeAction, failed(page.Failure{Code: page.PermissionDenied, Effect: page.NoEffect}))
	s.fails(runs.Failed, "PERMISSION_DENIED")

	s.retry()
	reply(page.ResumeAction, failed(page.Failure{Code: page.ResumeStale, Effect: page.NoEffect}))
	s.fails(runs.Failed, "RESUME_STALE")

	s.retry()
	s.reach(runs.WaitingForInput)
	s.expectNothing(tab)
	s.answer("retry")
	reply("save", failed(page.Failure{Code: page.Interrupted, Effect: page.Unknown}))
	s.answer("retry")
	reply("save", done())
	s.reach(runs.Succeeded)
}

func TestCancellingTheRunCancelsTheCallInThePage(t *testing.T) {
	s := newShop(t)
	tab := s.open("one", "save")
	s.start(ann, save)
	call := s.expect(tab, "save", false)
	s.Do("POST", "/api/flowRuns/"+s.runID+"/cancel", nil).Want(200)
	if cancel := tab.Await(wire.Cancel); cancel.ID != call.ID {
		t.Errorf("got %+v", cancel)
	}
}
