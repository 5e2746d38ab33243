package mcp_test

import (
	"net/http"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// BenchmarkPageCall measures the server's part of a call, with a tab that answers at once.
func BenchmarkPageCall(b *testing.B) {
	s := nodetest.Start(b)
	s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(b, s.URL, "shop", s.PageToken("shop", "ada"), "one")
	declare(tab, page.Tool{ID: "read", Kind: page.Read}, page.Tool{ID: "write", Kind: page.Write})
	agent := s.As(s.Do(http.MethodPost, "/api/apps/shop/agent-tokens", `{"user": "ada"}`).Field("token").Str)
	go func() {
		for m, err := tab.Read(); err == nil; m, err = tab.Read() {
			if m.Type == wire.Call {
				succeed(tab, m)
			}
		}
	}()
	for _, tool := range []string{"read", "write"} {
		b.Run(tool, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				agent.Do(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+tool+`", `+modernMeta+`}}`,
					"Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool).Want(http.StatusOK)
			}
		})
	}
}
