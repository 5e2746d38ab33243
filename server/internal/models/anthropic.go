package models

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const (
	anthropicURL = "https://api.anthropic.com"
	// anthropicOutputTokens stands in for maxOutputTokens, which this API requires.
	anthropicOutputTokens = 16384
)

// anthropicMessages speaks Anthropic's Messages API.
type anthropicMessages struct {
	spec    Spec
	service anthropic.MessageService
}

// newAnthropic builds the one service directly. The SDK's client would read keys
// and headers from the process's environment, and link every other service.
func newAnthropic(spec Spec, key string) *anthropicMessages {
	// The SDK adds the version to the path, and people copy addresses that have it.
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(spec.BaseURL, anthropicURL), "/"), "/v1")
	options := []option.RequestOption{option.WithBaseURL(base), option.WithHTTPClient(newHTTPClient(spec)),
		option.WithMaxRetries(retries), option.WithoutOpenTelemetry()}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &anthropicMessages{spec, anthropic.NewMessageService(options...)}
}

func (a *anthropicMessages) turn(ctx context.Context, req Request, emit func(string)) (Reply, error) {
	fields, binding := a.body(req)
	body, err := encodeBody(fields, a.spec.Options)
	if err != nil {
		return Reply{}, err
	}
	stream := a.service.NewStreaming(ctx, anthropic.MessageNewParams{}, option.WithRequestBody("application/json", body))
	defer stream.Close()
	if err := stream.Err(); err != nil {
		return Reply{}, anthropicError(err)
	}
	answer := messageAnswer{emit: emit}
	for stream.Next() {
		if done := answer.add(stream.Current()); done {
			return answer.reply(binding)
		}
	}
	return Reply{}, broken(anthropicError(stream.Err()))
}

// body returns the request's fields, and the binding of the reply to come.
//
// A thinking block is signed together with all that came before it, and the API
// refuses it once the instructions, the tools or an earlier message differ. Ours
// do, when a page offers other actions or a history is trimmed. So a binding is
// the hash of that prefix, and a block goes back only while its prefix is intact.
func (a *anthropicMessages) body(req Request) (object, string) {
	body := object{"model": a.spec.Model, "max_tokens": cmp.Or(a.spec.MaxOutputTokens, anthropicOutputTokens)}
	if req.System != "" {
		body["system"] = req.System
	}
	if len(req.Tools) > 0 {
		tools := make([]object, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema}
		}
		body["tools"] = tools
	}
	prefix := sha256.New()
	_ = json.NewEncoder(prefix).Encode([]any{a.spec.BaseURL, a.spec.Model, req.System, body["tools"]})
	body["messages"] = anthropicTurns(req.Messages, prefix)
	if closedSchema(req.OutputSchema) {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": req.OutputSchema}}
	}
	return body, bindingOf(prefix)
}

func bindingOf(prefix hash.Hash) string { return hex.EncodeToString(prefix.Sum(nil)[:8]) }

type anthropicTurn struct {
	Role    Role              `json:"role"`
	Content []json.RawMessage `json:"content"`
}

// anthropicTurns converts messages and adds them to prefix. Neighbours of one
// role become one turn, as the results of parallel calls must.
func anthropicTurns(messages []Message, prefix hash.Hash) []anthropicTurn {
	var turns []anthropicTurn
	for _, m := range messages {
		var blocks []json.RawMessage
		if m.Opaque == nil || m.Opaque.Binding != bindingOf(prefix) || json.Unmarshal(m.Opaque.Data, &blocks) != nil {
			blocks = anthropicBlocks(m)
		}
		role := RoleUser
		if m.Role == RoleAssistant {
			role = RoleAssistant
		}
		for _, block := range blocks {
			prefix.Write([]byte(role))
			prefix.Write(block)
		}
		if last := len(turns) - 1; last >= 0 && turns[last].Role == role {
			turns[last].Content = append(turns[last].Content, blocks...)
		} else if len(blocks) > 0 {
			turns = append(turns, anthropicTurn{role, blocks})
		}
	}
	return turns
}

func anthropicBlocks(m Message) []json.RawMessage {
	if m.Role == RoleTool {
		return []json.RawMessage{encodeBlock(object{"type": "tool_result", "tool_use_id": m.CallID, "is_error": m.Failed,
			"content": []object{{"type": "text", "text": cmp.Or(strings.TrimSpace(m.Text), "(empty)")}}})}
	}
	var blocks []json.RawMessage
	if strings.TrimSpace(m.Text) != "" { // the API refuses blank text
		blocks = append(blocks, encodeBlock(object{"type": "text", "text": m.Text}))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, encodeBlock(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(objectArguments(call))}))
	}
	return blocks
}

func encodeBlock(block object) json.RawMessage {
	data, _ := json.Marshal(block) // strings and checked JSON always encode
	return data
}

func anthropicError(err error) error {
	if refusal, ok := errors.AsType[*anthropic.Error](err); ok {
		return newProviderError(refusal.StatusCode, refusal.RawJSON())
	}
	return err
}
