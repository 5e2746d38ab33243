package mcp

import (
	"context"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// A fixedTool is always listed, for the many clients that miss changes to the list.
type fixedTool struct {
	sdk.Tool
	run func(*call, context.Context, fixedArguments) (outcome, error)
}

// fixedArguments holds the arguments of any fixed tool. Each one's schema admits only its own.
type fixedArguments struct {
	page.Query
	Tab     string          `json:"tab"`
	Action  string          `json:"action"`
	Args    json.RawMessage `json:"args"`
	Key     string          `json:"key"`
	RunID   string          `json:"runId"`
	InputID string          `json:"inputId"`
	Value   json.RawMessage `json:"value"`
}

var fixedTools []*fixedTool

// The table is filled here because call_action, which is in it, also reads it.
func init() {
	fixedTools = []*fixedTool{
		fixed("describe_page", page.Read, (*call).describePage, "Read the page's records, state and actions, and list other tabs.", ``,
			`"search":{"type":"string"},"region":{"type":"string"},"cursor":{"type":"string"},"tab":{"type":"string"}`),
		fixed("call_action", page.Danger, (*call).callAction, "Run any action or flow by id. Repeats with the same key run once.", `"action"`,
			`"action":{"type":"string"},"args":{"type":"object"},"key":{"type":"string"},"tab":{"type":"string"}`),
		fixed(page.ResumeAction, page.Danger, (*call).resumeFlow, "Continue a failed flow from the step where it stopped.", `"runId"`,
			`"runId":{"type":"string"},"tab":{"type":"string"}`),
		fixed("get_run", page.Read, (*call).getRun, "Wait for the outcome of an unfinished call.", `"runId"`,
			`"runId":{"type":"string"}`),
		fixed("answer_input", page.Write, (*call).answerInput, "Answer a run's text or choice question. Only a person can approve or confirm.", `"runId","inputId","value"`,
			`"runId":{"type":"string"},"inputId":{"type":"string"},"value":{"type":["string","boolean"]}`),
	}
}

func fixed(name string, risk page.Risk, run func(*call, context.Context, fixedArguments) (outcome, error), description, required, properties string) *fixedTool {
	schema := json.RawMessage(`{"type":"object","properties":{` + properties + `},"required":[` + required + `],"additionalProperties":false}`)
	return &fixedTool{sdk.Tool{Name: name, Description: description, InputSchema: schema, Annotations: hints(risk)}, run}
}

func fixedNamed(name string) *fixedTool {
	for _, tool := range fixedTools {
		if tool.Name == name {
			return tool
		}
	}
	return nil
}

func (t *fixedTool) call(ctx context.Context, c *call, arguments json.RawMessage) (outcome, error) {
	if problems := flows.CheckValue(t.InputSchema.(json.RawMessage), arguments); problems != nil {
		return outcome{}, catalog.Invalid(problems, "%s does not take these arguments", t.Name)
	}
	var decoded fixedArguments
	if err := json.Unmarshal(arguments, &decoded); err != nil {
		return outcome{}, err
	}
	c.tab, c.key = decoded.Tab, decoded.Key
	return t.run(c, ctx, decoded)
}

// callAction takes a tool's name, a flow's id, or any id that a page may know.
func (c *call) callAction(ctx context.Context, a fixedArguments) (outcome, error) {
	known, err := c.resolve()
	if err != nil {
		return outcome{}, err
	}
	for name, t := range known {
		if name == a.Action || t.flow != "" && t.flow == a.Action {
			return c.run(ctx, t, a.Args)
		}
	}
	return c.run(ctx, target{action: a.Action}, a.Args)
}

// resumeFlow takes the id of a run on the server, or the handle in a page's receipt.
func (c *call) resumeFlow(ctx context.Context, a fixedArguments) (outcome, error) {
	run, err := c.ownRun(ctx, a.RunID)
	if err == nil {
		return c.retryRun(ctx, run)
	} else if !fault.Is(err, fault.NotFound) || !c.caller.Scoped() {
		return outcome{}, err
	}
	handle, _ := json.Marshal(map[string]string{"runId": a.RunID})
	return c.actOnPage(ctx, page.ResumeAction, handle)
}

func (c *call) getRun(ctx context.Context, a fixedArguments) (outcome, error) {
	if strings.HasPrefix(a.RunID, callPrefix) {
		return c.awaitReceipt(ctx, a.RunID)
	}
	return c.awaitRun(ctx, a.RunID)
}
