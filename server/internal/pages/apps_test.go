package pages_test

import (
	"context"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/pages"
)

func TestHostedFlowsArriveOnConnectingAndOnEachChange(t *testing.T) {
	s, token := shop(t)
	var hosted atomic.Value
	hosted.Store([]page.Flow{{Action: page.Action{ID: "refund"}}})
	hub := pages.NewHub(pages.Config{
		Auth: s.Node.Auth, Receipts: s.Node.Receipts, Observer: s.Node.Insight, Bus: s.Node.Bus, Log: s.Node.Log,
		HostedFlows: func(context.Context, string) ([]page.Flow, error) { return hosted.Load().([]page.Flow), nil },
	})
	defer hub.Close()
	second := httptest.NewServer(hub)
	defer second.Close()

	tab := tabtest.Dial(t, second.URL, tabtest.Origin)
	tab.Send(tabtest.Hello("shop", token, "t"))
	tab.Await(wire.Welcome)
	if flows := tab.Await(wire.Flows).Flows; len(flows) != 1 || flows[0].ID != "refund" {
		t.Errorf("on connecting got %v", flows)
	}
	hosted.Store([]page.Flow{})
	s.Node.Bus.Publish(pages.FlowsTopic, []byte("shop"))
	if flows := tab.Await(wire.Flows).Flows; len(flows) != 0 {
		t.Errorf("after the change got %v", flows)
	}

	// The server's own hub holds no socket, and reaches this tab over the bus alone.
	outcome := calling(t.Context(), s.Node.Pages, nil)
	tab.Answer(tab.Await(wire.Call), page.Receipt{ID: "r"})
	if receipt, err := outcome(); receipt.ID != "r" {
		t.Errorf("a call through another hub gave %+v, %v", receipt, err)
	}
}
