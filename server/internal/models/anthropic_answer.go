package models

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

// messageAnswer assembles a Messages answer from its events. Unlike the SDK's
// accumulator it takes linear time, and keeps arguments that are not JSON.
type messageAnswer struct {
	emit func(string)

	blocks []*messageBlock
	model  string
	stop   anthropic.StopReason
	// The API counts cached input apart from the rest, and repeats running totals.
	input, cacheRead, cacheWritten, output int64
}

type messageBlock struct {
	start     anthropic.ContentBlockStartEventContentBlockUnion
	text      strings.Builder // the text, the thinking or the arguments
	signature string
}

// add takes in one event, and reports whether it was the last.
func (a *messageAnswer) add(event anthropic.MessageStreamEventUnion) bool {
	switch event.Type {
	case "message_start":
		usage := event.Message.Usage
		a.model = event.Message.Model
		a.count(usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens, usage.OutputTokens)
	case "content_block_start":
		block := &messageBlock{start: event.ContentBlock, signature: event.ContentBlock.Signature}
		block.text.WriteString(event.ContentBlock.Text + event.ContentBlock.Thinking)
		a.blocks = append(a.blocks, block)
		a.emit(event.ContentBlock.Text)
	case "content_block_delta":
		if delta := event.Delta; event.Index >= 0 && event.Index < int64(len(a.blocks)) {
			block := a.blocks[event.Index]
			block.text.WriteString(delta.Text + delta.Thinking + delta.PartialJSON)
			block.signature += delta.Signature
			a.emit(delta.Text)
		}
	case "message_delta":
		usage := event.Usage
		a.stop = event.Delta.StopReason
		a.count(usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens, usage.OutputTokens)
	}
	return event.Type == "message_stop"
}

func (a *messageAnswer) count(input, cacheRead, cacheWritten, output int64) {
	a.input, a.output = cmp.Or(input, a.input), cmp.Or(output, a.output)
	a.cacheRead, a.cacheWritten = cmp.Or(cacheRead, a.cacheRead), cmp.Or(cacheWritten, a.cacheWritten)
}

func (a *messageAnswer) reply(binding string) (Reply, error) {
	reply := Reply{Stop: StopFinished, Model: a.model}
	if input := a.input + a.cacheRead + a.cacheWritten; input+a.output > 0 {
		reply.Usage = newUsage(input, a.output)
	}
	switch a.stop {
	case anthropic.StopReasonMaxTokens, anthropic.StopReasonModelContextWindowExceeded:
		reply.Stop = StopLength
	case anthropic.StopReasonRefusal:
		reply.Stop = StopRefused
	}

	var blocks []json.RawMessage
	opaque := false
	for _, block := range a.blocks {
		switch text := block.text.String(); block.start.Type {
		case "text":
			reply.Message.Text += text
			blocks = append(blocks, anthropicBlocks(Message{Text: text})...)
		case "tool_use":
			call := Call{ID: block.start.ID, Name: block.start.Name, Arguments: text}
			reply.Message.Calls = append(reply.Message.Calls, call)
			blocks = append(blocks, anthropicBlocks(Message{Calls: []Call{call}})...)
		case "thinking":
			blocks, opaque = append(blocks, encodeBlock(object{"type": "thinking", "thinking": text, "signature": block.signature})), true
		default:
			blocks, opaque = append(blocks, json.RawMessage(block.start.RawJSON())), true
		}
	}
	if !opaque {
		return reply, nil
	}
	// Thinking goes back in its place among the other blocks, so all are kept.
	data, err := json.Marshal(blocks)
	reply.Message.Opaque = &Opaque{Binding: binding, Data: data}
	return reply, err
}
