package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// maxTextShown bounds the text of a result. Its structured content is whole.
const maxTextShown = 100_000

// The statuses that an outcome may have besides those of a run.
const (
	statusRefused runs.Status = "Refused" // this call started nothing
	statusUnknown runs.Status = "Unknown" // it may or may not have run
)

// An outcome is what every tool answers. The server's own words stand apart from
// those of pages, people and models.
type outcome struct {
	Status runs.Status `json:"status"`
	Code   fault.Code  `json:"code,omitempty"`
	RunID  string      `json:"runId,omitempty"`
	// Repeat says that the call started nothing, and joined an earlier one.
	Repeat    bool     `json:"repeat,omitempty"`
	Note      string   `json:"note,omitempty"`
	Untrusted *foreign `json:"untrusted,omitempty"`
}

type foreign struct {
	Tab       string            `json:"tab,omitempty"`
	Receipt   *page.Receipt     `json:"receipt,omitempty"`
	Page      *page.Description `json:"page,omitempty"`
	OtherTabs []otherTab        `json:"otherTabs,omitempty"`
	Output    json.RawMessage   `json:"output,omitempty"`
	Error     *runs.Failure     `json:"error,omitempty"`
	Questions []question        `json:"questions,omitempty"`
}

func (o outcome) asRepeat() outcome {
	o.Repeat, o.Note = true, "Nothing new was started: this is the outcome of your earlier, identical call. "+o.Note
	return o
}

func (o outcome) result() *sdk.CallToolResult {
	own := o
	own.Untrusted = nil
	text := encode(own)
	if o.Untrusted != nil {
		text += "\n" + untrusted.Mark(models.Clip(encode(o.Untrusted), maxTextShown))
	}
	failed := o.Status == statusRefused || o.Status == statusUnknown || o.Status.Ended() && o.Status != runs.Succeeded
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, StructuredContent: o, IsError: failed}
}

// refusal is the one place where an error becomes a tool's result.
func (x *exchange) refusal(ctx context.Context, err error) outcome {
	e := x.public(ctx, err)
	if e.Code == fault.Internal || ctx.Err() != nil {
		return outcome{Status: statusUnknown, Code: e.Code, Note: e.Error()}
	}
	return outcome{Status: statusRefused, Code: e.Code, Note: e.Error()}
}

func (x *exchange) protocolError(err error) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: x.public(x.ctx, err).Error()}
}

func (x *exchange) public(ctx context.Context, err error) *fault.Error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = context.Cause(ctx)
	}
	return fault.Public(x.Log, err)
}

// encode is for values whose parts were all decoded from JSON or are plain text.
func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
