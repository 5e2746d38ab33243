package modeltest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func readOpenAI(body string) Request {
	doc := gjson.Parse(body)
	req := Request{Provider: "openai", Model: doc.Get("model").Str}
	for _, tool := range doc.Get("tools").Array() {
		req.Tools = append(req.Tools, tool.Get("function.name").Str)
	}
	for _, m := range doc.Get("messages").Array() {
		message := Message{Role: m.Get("role").Str, Text: m.Get("content").Str, CallID: m.Get("tool_call_id").Str}
		for _, call := range m.Get("tool_calls").Array() {
			message.Calls = append(message.Calls, Call{call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").Str})
		}
		if message.Role == "system" {
			req.System = message.Text
		} else {
			req.Messages = append(req.Messages, message)
		}
	}
	return req
}

func writeOpenAI(s stream, req Request, reply Reply) {
	chunk := func(choices []object, usage any) {
		s.send("", object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": req.Model, "choices": choices, "usage": usage})
	}
	delta := func(fields object, finish any) {
		chunk([]object{{"index": 0, "delta": fields, "finish_reason": finish}}, nil)
	}
	delta(object{"role": "assistant", "content": "", "refusal": nil}, nil)
	if reply.Thinking != "" {
		for _, half := range halves(reply.Thinking) {
			delta(object{"reasoning_content": half}, nil)
		}
	}
	field, finish := "content", "stop"
	if reply.Refused {
		field = "refusal"
	}
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		delta(object{field: word}, nil)
	}
	if reply.Hold != nil {
		_ = http.NewResponseController(s.w).Flush()
		<-reply.Hold
		delta(object{field: reply.Rest}, nil)
	}
	if reply.Break {
		s.abort()
	}
	for i, call := range reply.Calls {
		first := object{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": ""}}
		if reply.Thinking != "" {
			first["extra_content"] = object{"google": object{"thought_signature": Signature(reply.Thinking)}}
		}
		delta(object{"tool_calls": []object{first}}, nil)
		for _, half := range halves(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
		finish = "tool_calls"
	}
	if reply.Length {
		finish = "length"
	}
	delta(object{}, finish)
	if !reply.NoUsage && gjson.Get(req.Body, "stream_options.include_usage").Bool() {
		chunk([]object{}, object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15})
	}
	fmt.Fprint(s.w, "data: [DONE]\n\n")
}

// Signature returns the signature that the server gives to thinking.
func Signature(thinking string) string { return fmt.Sprintf("signed-%x", thinking) }

func (s *Server) embeddings(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model string
		Input []string
	}
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil || s.Embed == nil {
		writeJSON(w, http.StatusBadRequest, object{"error": object{"message": "this server cannot embed that"}})
		return
	}
	data := make([]object, len(req.Input))
	for i, text := range req.Input {
		data[i] = object{"object": "embedding", "index": i, "embedding": s.Embed(text)}
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "model": req.Model, "data": data,
		"usage": object{"prompt_tokens": len(data), "total_tokens": len(data)}})
}
