package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// call calls one tool of an MCP server, and returns its structured result or else its text.
func (p *serverPool) call(ctx context.Context, src *source, tool string, call Call, subject string) (string, error) {
	meta := mcp.Meta{operationMeta: call.OperationID}
	if subject != "" {
		meta[subjectMeta] = subject
	}
	for fresh := false; ; fresh = true {
		session, _, err := p.open(ctx, src)
		if err != nil {
			return "", err
		}
		output, err := callSession(ctx, src, session, &mcp.CallToolParams{Meta: meta, Name: tool, Arguments: call.Arguments})
		if !errors.Is(err, mcp.ErrSessionMissing) {
			return output, err
		}
		// The server has restarted, and refused the call unread.
		if p.discard(src.name, session); fresh {
			return "", src.fail(CodeUnavailable, "is an MCP server that does not keep its sessions", "")
		}
	}
}

func callSession(ctx context.Context, src *source, session *mcp.ClientSession, params *mcp.CallToolParams) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, src.timeout(), errTimeout)
	defer cancel()
	ctx, stop := untilOversize(ctx)
	defer stop(nil)
	result, err := session.CallTool(ctx, params)
	refusal, answered := errors.AsType[*jsonrpc.Error](err)
	dial, undelivered := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, mcp.ErrSessionMissing):
		return "", err
	case errors.Is(context.Cause(ctx), errOversize):
		return "", unknownOutcome{src.fail(CodeLimit, errOversize.Error(), "")}
	case undelivered && dial.Op == "dial":
		return "", src.fail(CodeUnavailable, "cannot be reached", dial.Error())
	case answered && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound):
		return "", src.fail(CodeFailed, "refused the call to "+params.Name, refusal.Message)
	case err != nil:
		return "", src.lost(ctx, err)
	case result.IsError:
		return "", src.fail(CodeFailed, "failed in "+params.Name, textOf(result.Content))
	}
	output := textOf(result.Content)
	if result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it was decoded from JSON
		output = string(structured)
	}
	if len(output) > maxResultBytes {
		return "", unknownOutcome{src.tooMuchOutput()}
	}
	return output, nil
}

// textOf joins the text of a result, and names what is not text.
func textOf(contents []mcp.Content) string {
	lines := make([]string, len(contents))
	for i, content := range contents {
		switch c := content.(type) {
		case *mcp.TextContent:
			lines[i] = c.Text
		case *mcp.ResourceLink:
			lines[i] = fmt.Sprintf("%s: %s", c.Name, c.URI)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				lines[i] = c.Resource.Text
			}
		}
		if lines[i] == "" {
			lines[i] = "[A part of the result is not text, and was left out.]"
		}
	}
	return strings.Join(lines, "\n")
}
