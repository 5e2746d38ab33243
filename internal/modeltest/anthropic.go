package modeltest

import (
	"strings"

	"github.com/tidwall/gjson"
)

func readAnthropic(body string) Request {
	doc := gjson.Parse(body)
	req := Request{Provider: "anthropic", Model: doc.Get("model").Str, System: doc.Get("system").Str}
	for _, tool := range doc.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("name").Str)
	}
	for _, turn := range doc.Get("messages").Array() {
		role, first := turn.Get("role").Str, len(req.Messages)
		for _, block := range turn.Get("content").Array() {
			switch block.Get("type").Str {
			case "text":
				req.Messages = append(req.Messages, Message{Role: role, Text: block.Get("text").Str})
			case "tool_result":
				req.Messages = append(req.Messages, Message{Role: "tool", Text: block.Get("content.0.text").Str, CallID: block.Get("tool_use_id").Str})
			case "tool_use":
				if len(req.Messages) == first {
					req.Messages = append(req.Messages, Message{Role: role})
				}
				last := &req.Messages[len(req.Messages)-1]
				last.Calls = append(last.Calls, Call{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
			}
		}
	}
	return req
}

func writeAnthropic(s stream, req Request, reply Reply) {
	usage := func(fields object) object {
		if reply.NoUsage {
			return nil
		}
		return fields
	}
	s.send("message_start", object{"message": object{"id": "msg_1", "type": "message", "role": "assistant", "model": req.Model, "content": []object{},
		"usage": usage(object{"input_tokens": 6, "cache_read_input_tokens": 4, "output_tokens": 1})}})
	s.send("ping", object{})
	index := 0
	block := func(start object, kind, field string, pieces []string, closing ...object) {
		s.send("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range pieces {
			s.send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		for _, delta := range closing {
			s.send("content_block_delta", object{"index": index, "delta": delta})
		}
		s.send("content_block_stop", object{"index": index})
		index++
	}
	if reply.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", halves(reply.Thinking),
			object{"type": "signature_delta", "signature": Signature(reply.Thinking)})
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", strings.SplitAfter(reply.Text, " "))
	}
	if reply.Break {
		s.abort()
	}
	stop := "end_turn"
	for _, call := range reply.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", halves(call.Arguments))
		stop = "tool_use"
	}
	if reply.Length {
		stop = "max_tokens"
	} else if reply.Refused {
		stop = "refusal"
	}
	s.send("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": usage(object{"output_tokens": 5})})
	s.send("message_stop", object{})
}
