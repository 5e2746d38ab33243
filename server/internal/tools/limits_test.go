package tools_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/memnet"
	"github.com/stepwell-run/stepwell/internal/wasitest"
	"github.com/stepwell-run/stepwell/server/internal/fault/faulttest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

// try registers a tool, and returns how a call of it ends. Part names it within an MCP server.
func (b bench) try(change tools.ToolChange, part string) error {
	b.put("tool", change)
	_, err := b.call("tool"+part, `{}`)
	return faulttest.WithCode(err)
}

// onFakeClock is newBench for a bubble of testing/synctest, which no PostgreSQL can be in.
func onFakeClock(t *testing.T) bench { return openBench(t, storetest.Open(t, t.TempDir()), nil) }

func wasi(command wasitest.Command) tools.ToolChange {
	return tools.ToolChange{Spec: tools.Spec{Type: tools.TypeWASI}, SecretHeaders: map[string]string{}, Module: command.Bytes()}
}

// mcpServer has the tools t0, t1 and so on, which all give the result.
func mcpServer(t *testing.T, count int, result sdk.Content) tools.ToolChange {
	server := sdk.NewServer(&sdk.Implementation{Name: "many", Version: "1"}, nil)
	for i := range count {
		server.AddTool(&sdk.Tool{Name: fmt.Sprint("t", i), InputSchema: map[string]any{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{result}}, nil
		})
	}
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	return tools.ToolChange{Spec: tools.Spec{Type: tools.TypeMCP, URL: serve(t, handler.ServeHTTP)}, SecretHeaders: map[string]string{}}
}

func TestLimitsOfWhatAToolGives(t *testing.T) {
	b := newBench(t, nil)
	limittest.Refuses(t, "Tools: One result", "more than 1 MiB", func(n int) error {
		return b.try(endpoint("", serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, limittest.Pad(n, "…")) })), "")
	})
	limittest.Refuses(t, "Tools: One result", "more than 1 MiB", func(n int) error {
		return b.try(mcpServer(t, 1, &sdk.TextContent{Text: limittest.Pad(n, "…")}), "/t0")
	})
	limittest.RefusesNear(t, "Tools: An MCP response, with what is not passed on", "more than 16 MiB", func(n int) error {
		return b.try(mcpServer(t, 1, &sdk.ImageContent{Data: make([]byte, base64.StdEncoding.DecodedLen(n))}), "/t0")
	})
	limittest.Refuses(t, "Tools: Tools of one MCP server", "more than 1000 tools", func(n int) error { return b.try(mcpServer(t, n, &sdk.TextContent{}), "/t0") })
	limittest.Refuses(t, "Tools: A module's memory", "more than its 128 MB", func(n int) error { return b.try(wasi(wasitest.Command{Memory: n}), "") })
	limittest.Refuses(t, "Tools: Redirects", "more than 5", func(n int) error {
		return b.try(endpoint("", serve(t, func(w http.ResponseWriter, r *http.Request) {
			if len(r.URL.RawQuery) < n {
				http.Redirect(w, r, "/?x"+r.URL.RawQuery, http.StatusTemporaryRedirect)
			}
		})), "")
	})
}

func TestLimitsOfACallsTime(t *testing.T) {
	limittest.Waits(t, "Tools: One call", "timeout of 30s", func(t *testing.T, d time.Duration) error {
		return onFakeClock(t).try(wasi(wasitest.Command{Sleep: d}), "")
	})
	limittest.Waits(t, "Tools: One call", "timeout of 30s", func(t *testing.T, d time.Duration) error {
		defer time.Sleep(d) // the endpoint outlasts the call
		tools.UseTransport(t, memnet.Serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(d) }))
		return onFakeClock(t).try(endpoint("", "http://tool.test"), "")
	})
	limittest.Keeps(t, "Tools: Calls of one module at once", func(n int) int {
		var first atomic.Int32
		synctest.Test(t, func(t *testing.T) {
			b, began := onFakeClock(t), time.Now()
			b.put("nap", wasi(wasitest.Command{Sleep: time.Second}))
			var calls sync.WaitGroup
			for range n {
				calls.Go(func() {
					if b.gives("nap", `{}`, "null"); time.Since(began) == time.Second {
						first.Add(1)
					}
				})
			}
			calls.Wait()
		})
		return int(first.Load())
	})
}

func TestNoMemoryIsSetAsideForWhatAModuleOnlyDeclares(t *testing.T) {
	b := newBench(t, nil)
	allocated := func() uint64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return stats.TotalAlloc
	}
	for what, module := range wasitest.Boasts() {
		before := allocated()
		_, err := b.Put(t.Context(), "bad", tools.ToolChange{Spec: tools.Spec{Type: tools.TypeWASI}, Module: []byte(module)})
		if took := allocated() - before; err == nil || took > 500<<20 {
			t.Errorf("a billion %s took %d MiB, and gave %v", what, took>>20, err)
		}
	}
}
