package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// A call is one use of a tool.
type call struct {
	*exchange
	progress *progress
	tab, key string // if the caller named them
}

func (x *exchange) callTool(name string, arguments json.RawMessage, progress *progress) (*sdk.CallToolResult, error) {
	ctx, cancel := context.WithTimeoutCause(x.ctx, x.Patience, errOutOfTime)
	defer cancel()
	c := &call{exchange: x, progress: progress}
	out, err := c.dispatch(ctx, name, arguments)
	if unknown, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, unknown
	} else if err != nil {
		out = x.refusal(ctx, err)
	}
	return out.result(), nil
}

func (c *call) dispatch(ctx context.Context, name string, arguments json.RawMessage) (outcome, error) {
	arguments = orEmpty(arguments)
	if !gjson.ParseBytes(arguments).IsObject() {
		return outcome{}, fault.New(fault.Invalid, "the arguments must be an object")
	}
	if tool := fixedNamed(name); tool != nil {
		return tool.call(ctx, c, arguments)
	}
	known, err := c.resolve()
	if err == nil && known[name] == (target{}) && c.caller.Scoped() {
		// The client may have listed the tool before its tab closed or began to reload.
		if _, err = c.findTab(ctx, name); err == nil {
			known, err = c.resolve()
		}
	}
	if err != nil {
		return outcome{}, err
	} else if known[name] == (target{}) {
		message := fmt.Sprintf("there is no tool %.100q at present%s", name, page.Suggest(name, page.SortedKeys(known)))
		return outcome{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: message}
	}
	return c.run(ctx, known[name], arguments)
}

func (c *call) run(ctx context.Context, t target, arguments json.RawMessage) (outcome, error) {
	if t.flow != "" {
		return c.startRun(ctx, t.flow, orEmpty(arguments))
	}
	return c.actOnPage(ctx, t.action, orEmpty(arguments))
}

func orEmpty(arguments json.RawMessage) json.RawMessage {
	if len(arguments) == 0 || string(arguments) == "null" {
		return json.RawMessage(`{}`)
	}
	return arguments
}

// mayWrite says why the caller may only read.
func (x *exchange) mayWrite() error {
	switch {
	case x.caller.Scope == auth.ScopeRead:
		return auth.ErrReadOnly
	case !x.caller.Scoped() && !x.caller.Can(auth.Operator):
		return fault.New(fault.Forbidden, "this needs the operator role, and the token has the %s role", x.caller.Role)
	}
	return nil
}
