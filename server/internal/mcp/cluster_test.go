package mcp_test

import (
	"context"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// inTurn is a load balancer that sends each request to the next node.
func inTurn(t *testing.T, nodes ...*nodetest.Server) string {
	var requests atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Transport: nodes[0].HTTP.Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: nodes[int(requests.Add(1))%len(nodes)].Node.ListenAddr()})
	}})
	t.Cleanup(balancer.Close)
	return balancer.URL
}

func TestAClientNeedsNeitherOneNodeNorThatOfItsTab(t *testing.T) {
	on := nodetest.On(storetest.Postgres(t))
	w := world{nodetest.Start(t, on), t}
	w.PutApp("shop", tabtest.Origin)
	address := inTurn(t, nodetest.Start(t, on), nodetest.Start(t, on))
	for user, revision := range map[string]string{"ada": "", "bob": "2025-11-25"} {
		secret, _ := w.agentToken(user, "write")
		a := connect(t, address, secret, revision)
		tab := w.tab(user, user, "save")
		for !strings.Contains(a.list().Get("#.name").Raw, `"save"`) {
			next(t, a.changes)
		}
		result := a.begin(t.Context(), "call_action", `{"action": "save"}`)
		first := tab.Await(wire.Call)
		succeed(tab, first)
		want(t, next(t, result), "status", `"Succeeded"`)

		ctx, cancel := context.WithCancel(t.Context())
		a.begin(ctx, "call_action", `{"action": "save"}`)
		call := first
		for call.ID == first.ID { // a call is sent again when a node joins
			call = tab.Await(wire.Call)
		}
		if cancel(); tab.Await(wire.Cancel).ID != call.ID {
			t.Error("another call was cancelled")
		}
	}
}

func TestACallThatMayNotHaveReachedItsTabsNodeIsSentAgain(t *testing.T) {
	on := nodetest.On(storetest.Postgres(t))
	here, there := world{nodetest.Start(t, on), t}, world{nodetest.Start(t, on), t}
	here.PutApp("shop", tabtest.Origin)
	a, tab := here.agentOf("ada"), there.tab("ada", "one", "save")
	apitest.Eventually(t, "the tab is known", func() bool { return strings.Contains(a.list().Get("#.name").Raw, `"save"`) })
	result := a.begin(t.Context(), "save", `{}`)
	lost := tab.Await(wire.Call)
	here.Node.Bus.Publish(bus.Missed, nil)
	if again := tab.Await(wire.Call); again.ID != lost.ID {
		t.Errorf("call %s was followed by %s", lost.ID, again.ID)
	}
	succeed(tab, lost)
	want(t, next(t, result), "status", `"Succeeded"`)
}
