package tools_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

type order struct {
	ID string `json:"id"`
}

func orderServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "orders", Version: "1"}, nil)
	text := func(name string, say func(*mcp.CallToolRequest) string) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: say(req)}}}, nil, nil
		})
	}
	mcp.AddTool(server, &mcp.Tool{Name: "order.get", Description: "Find an order", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}},
		func(_ context.Context, _ *mcp.CallToolRequest, in order) (*mcp.CallToolResult, order, error) {
			if in.ID == "none" {
				return nil, in, errors.New("no such order")
			}
			return nil, in, nil
		})
	text("meta", func(req *mcp.CallToolRequest) string {
		return fmt.Sprint(req.Params.Meta["run.stepwell/operationId"], " ", req.Params.Meta["run.stepwell/subject"])
	})
	text("variables", func(*mcp.CallToolRequest) string {
		return os.Getenv("HOME") + "," + os.Getenv("STEPWELL_SECRET_KEY") + "," + os.Getenv("SHOP_TOKEN")
	})
	text("quit", func(*mcp.CallToolRequest) string { os.Exit(1); return "" })
	return server
}

func TestAnMCPServerOverHTTP(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		b := newBench(t, nil)
		var handler atomic.Pointer[mcp.StreamableHTTPHandler]
		restart := func() {
			server := orderServer()
			handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
		}
		restart()
		change := endpoint("", serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer "+secret {
				http.Error(w, "who?", http.StatusUnauthorized)
				return
			}
			handler.Load().ServeHTTP(w, r)
		}))
		change.Type, change.Tools = tools.TypeMCP, map[string]tools.ToolPolicy{"meta": {Idempotent: new(true), Approval: tools.ApproveNever}}
		b.put("shop", change)

		all, err := b.Resolve(t.Context(), "shop")
		if err != nil || len(all) != 4 {
			t.Fatal(all, err)
		}
		if meta, get := all[0], all[1]; !meta.Idempotent || meta.Approval != tools.ApproveNever ||
			get.Name != "shop/order.get" || get.Idempotent || get.Approval != tools.ApproveAgents || !strings.Contains(string(get.InputSchema), `"id"`) {
			t.Errorf("the admin's word decides, and not the server's: %+v", all)
		}
		if _, err := b.Resolve(t.Context(), "shop/order.git"); !fault.Is(err, tools.CodeNotFound) || !strings.Contains(err.Error(), `"shop/order.get"?`) {
			t.Error(err)
		}
		b.gives("shop/order.get", `{"id":"SO-1"}`, `{"id":"SO-1"}`)
		b.fails("shop/order.get", `{"id":"none"}`, failure{tools.CodeFailed, "no such order", false})
		meta, _ := b.call("shop/meta", `{}`)
		operation, token, _ := strings.Cut(strings.Trim(meta, `"`), " ")
		if claims, err := subjectOf(b, token, "shop"); err != nil || operation != "op-1" || claims["sub"] != "ann" {
			t.Error(meta, err)
		}

		restart()
		b.gives("shop/order.get", `{"id":"SO-2"}`, `{"id":"SO-2"}`)

		change.SecretHeaders = map[string]string{}
		b.put("shop", change)
		b.fails("shop/order.get", `{"id":"SO-3"}`, failure{tools.CodeUnavailable, "Unauthorized", false})
	}
}

func readConfig(t *testing.T, text string) (map[string]tools.StdioServer, error) {
	path := filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return tools.ReadStdioServers(path, func(name string) string {
		return map[string]string{"HOME": "/home/op", "STEPWELL_SECRET_KEY": "k"}[name]
	})
}

func TestAStdioServerFromTheOperatorsFile(t *testing.T) {
	t.Setenv("STEPWELL_SECRET_KEY", "k")
	program, _ := os.Executable()
	servers, err := readConfig(t, fmt.Sprintf("\uFEFF{\"mcpServers\": {\r\n"+
		`"shop": {"command": %q, "env": {"SERVE_MCP": "1", "SHOP_TOKEN": %q}}, "absent": {"command": "./absent"}}}`, program, secret))
	if err != nil {
		t.Fatal(err)
	}
	b := newBench(t, servers)
	b.gives("shop/variables", `{}`, `"/home/op,,[redacted]"`)
	b.fails("shop/quit", `{}`, failure{tools.CodeFailed, "lost its connection", true})
	apitest.Eventually(t, "the server has been started again", func() bool {
		output, _ := b.call("shop/order.get", `{"id":"SO-1"}`)
		return output == `{"id":"SO-1"}`
	})
	b.fails("absent/any", `{}`, failure{tools.CodeUnavailable, "no such file", false})
	if _, err := b.Put(t.Context(), "shop", endpoint("", "http://localhost")); !fault.Is(err, fault.Conflict) {
		t.Errorf("replacing it through the API gave %v", err)
	}
}

func TestAMistakeInTheOperatorsFileIsNamed(t *testing.T) {
	for text, says := range map[string]string{
		`{"mcpServers": {"a": {"comand": "x"}}}`:                      `unknown field "comand"`,
		`{"mcpServers": {"a": {"args": ["x"]}}}`:                      "mcpServers.a.command: is required",
		`{"mcpServers": {"a": {"command": "x", "approval": "nope"}}}`: "mcpServers.a.approval: must be never",
	} {
		if _, err := readConfig(t, text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
