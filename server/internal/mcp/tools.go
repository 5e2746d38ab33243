package mcp

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

const toolsPerPage = 500

func (x *exchange) listTools(params *sdk.ListToolsParams) (sdk.Result, error) {
	tools, err := x.tools()
	if err != nil {
		return nil, x.protocolError(err)
	}
	from := 0
	if params != nil && params.Cursor != "" {
		if from, err = strconv.Atoi(params.Cursor); err != nil || from < 0 {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the cursor is not one that tools/list gave"}
		}
	}
	result := &sdk.ListToolsResult{Cacheable: uncached, Tools: tools[min(from, len(tools)):]}
	if len(result.Tools) > toolsPerPage {
		result.Tools, result.NextCursor = result.Tools[:toolsPerPage], strconv.Itoa(from+toolsPerPage)
	}
	return result, nil
}

// tools lists the fixed tools, then the caller's flows, then what their tabs offer now.
func (x *exchange) tools() ([]*sdk.Tool, error) {
	var tools []*sdk.Tool
	for _, tool := range fixedTools {
		tools = append(tools, &tool.Tool)
	}
	taken := names{}
	if x.mayWrite() == nil {
		published, err := x.Catalog.Startable(x.ctx, x.caller.Subject.App)
		if err != nil {
			return nil, err
		}
		for _, flow := range published {
			tools = append(tools, flowTool(taken.give(target{flow: flow.ID}), &flow))
		}
	}
	for _, action := range x.declared() {
		name := taken.give(target{action: action.ID})
		if action.Available && (x.caller.Scope != auth.ScopeRead || action.Kind == page.Read) {
			tools = append(tools, pageTool(name, action))
		}
	}
	return tools, nil
}

// resolve returns what each name in the caller's list stands for.
func (x *exchange) resolve() (names, error) {
	taken := names{}
	if x.mayWrite() == nil {
		ids, err := x.Catalog.StartableIDs(x.ctx, x.caller.Subject.App)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			taken.give(target{flow: id})
		}
	}
	for _, action := range x.declared() {
		taken.give(target{action: action.ID})
	}
	return taken, nil
}

// declared returns the actions of all the caller's tabs in order of id, also those
// that are off the screen at present, so that names do not depend on what is shown.
func (x *exchange) declared() []page.Tool {
	byID := map[string]page.Tool{}
	for _, tab := range slices.Backward(x.tabs()) {
		for _, action := range tab.Catalogue.Tools {
			if !action.Internal && action.ID != page.ResumeAction && (action.Available || !byID[action.ID].Available) {
				byID[action.ID] = action
			}
		}
	}
	actions := make([]page.Tool, 0, len(byID))
	for _, id := range page.SortedKeys(byID) {
		actions = append(actions, byID[id])
	}
	return actions
}

// A target is a published flow or an action of a page.
type target struct{ flow, action string }

// names are given first to flows, so a page can take the place of neither a flow nor a fixed tool.
type names map[string]target

func (n names) give(t target) string {
	name := agents.ToolName(t.flow+t.action, t.flow+" "+t.action, func(name string) bool { return n[name] != target{} || fixedNamed(name) != nil })
	n[name] = t
	return name
}

func pageTool(name string, action page.Tool) *sdk.Tool {
	schema := map[string]any{}
	maps.Copy(schema, action.InputSchema)
	schema["type"] = "object"
	description := untrusted.Mark(action.Desc)
	if action.Flow != nil {
		description = "A flow of " + page.Count(action.Flow.Steps, "step") + ". " + description
	}
	return &sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: hints(action.Kind)}
}

func flowTool(name string, flow *flows.Pinned) *sdk.Tool {
	schema, _ := flowArguments(flow)
	return &sdk.Tool{Name: name, Description: flow.Description, InputSchema: schema, Annotations: hints(page.Danger)}
}

// flowArguments returns a flow's input schema as that of an object, which a tool's
// arguments always are. An input of another type is wrapped as the argument "input".
func flowArguments(flow *flows.Pinned) (schema json.RawMessage, wrapped bool) {
	schema = agents.FlowSchema(flow)
	if !gjson.ParseBytes(schema).IsObject() {
		schema = json.RawMessage(`{}`)
	}
	if kind := gjson.GetBytes(schema, "type"); kind.Exists() && kind.Str != "object" {
		outer := json.RawMessage(`{"type":"object","required":["input"],"properties":{"input":` + string(schema) + `}}`)
		if shared := gjson.GetBytes(schema, "$defs"); shared.Exists() { // references start from the root
			outer, _ = sjson.SetRawBytes(outer, "$defs", []byte(shared.Raw))
		}
		return outer, true
	}
	schema, _ = sjson.SetBytes(schema, "type", "object") // fails only for a bad path
	return schema, false
}

// hints states a risk in the protocol's terms. What may do anything counts as dangerous.
func hints(risk page.Risk) *sdk.ToolAnnotations {
	if risk == page.Read {
		return &sdk.ToolAnnotations{ReadOnlyHint: true}
	}
	return &sdk.ToolAnnotations{DestructiveHint: new(risk == page.Danger)}
}
