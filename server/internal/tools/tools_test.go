package tools_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

const secret = "s3cret/0123456789"

// TestMain makes the test binary a stdio MCP server when it is started as one.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_MCP") != "" {
		_ = orderServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

type bench struct {
	*tools.Service
	t  *testing.T
	db *store.Store
}

func newBench(t *testing.T, stdio map[string]tools.StdioServer) bench {
	return openBench(t, storetest.New(t), stdio)
}

func openBench(t *testing.T, db *store.Store, stdio map[string]tools.StdioServer) bench {
	box, err := auth.NewBox(strings.Repeat("ab", 32))
	if err != nil {
		t.Fatal(err)
	}
	b := bench{tools.New(db, box, &bus.Local{}, stdio), t, db}
	t.Cleanup(b.Close)
	return b
}

func (b bench) put(name string, change tools.ToolChange) {
	b.t.Helper()
	if _, err := b.Put(auth.With(b.t.Context(), auth.System), name, change); err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) call(name, arguments string) (string, error) {
	output, err := b.Call(b.t.Context(), tools.Tool{Name: name}, tools.Call{Arguments: json.RawMessage(arguments),
		OperationID: "op-1", RunID: "run-1", Subject: auth.Subject{App: "desk", Tenant: "acme", User: "ann"}})
	return string(output), err
}

func (b bench) gives(name, arguments, want string) {
	b.t.Helper()
	if got, err := b.call(name, arguments); err != nil || got != want {
		b.t.Errorf("%s(%s) = %s, %v; want %s", name, arguments, got, err, want)
	}
}

type failure struct {
	code    fault.Code
	says    string
	unknown bool
}

func (b bench) fails(name, arguments string, want failure) {
	b.t.Helper()
	_, err := b.call(name, arguments)
	if !fault.Is(err, want.code) || !strings.Contains(err.Error(), want.says) || tools.OutcomeUnknown(err) != want.unknown || strings.Contains(err.Error(), secret) {
		b.t.Errorf("%s(%s) gave %v (outcome unknown: %v); want %+v", name, arguments, err, tools.OutcomeUnknown(err), want)
	}
}
