package models

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"
)

const openAIURL = "https://api.openai.com/v1"

// openAI speaks Chat Completions, to OpenAI or a compatible server.
type openAI struct {
	spec Spec
	// official is false for a compatible server.
	official bool
	// binding ties opaque fields to the server and model that made them.
	binding    string
	chat       openai.ChatCompletionService
	embeddings openai.EmbeddingService
}

// newOpenAI builds the two services directly. The SDK's client would read keys
// and headers from the process's environment, and link every other service.
func newOpenAI(spec Spec, key string) *openAI {
	base := strings.TrimRight(cmp.Or(spec.BaseURL, openAIURL), "/")
	options := []option.RequestOption{option.WithBaseURL(base), option.WithAPIKey(key), option.WithHTTPClient(newHTTPClient(spec)),
		option.WithMaxRetries(retries), option.WithMaxRetryDelay(maxRetryAfter)}
	binding := sha256.Sum256([]byte(base + " " + spec.Model))
	return &openAI{spec: spec, official: base == openAIURL, binding: hex.EncodeToString(binding[:8]),
		chat: openai.NewChatCompletionService(options...), embeddings: openai.NewEmbeddingService(options...)}
}

func (o *openAI) turn(ctx context.Context, req Request, emit func(string)) (Reply, error) {
	body, err := encodeBody(o.body(req), o.spec.Options)
	if err != nil {
		return Reply{}, err
	}
	var res *http.Response
	_, err = o.chat.New(ctx, openai.ChatCompletionNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&res))
	if err != nil {
		return Reply{}, openAIError(err, res)
	}
	defer res.Body.Close()
	answer := chatAnswer{emit: emit}
	if err := readChat(res, &answer); err != nil {
		return Reply{}, err
	}
	return answer.reply(o.binding)
}

func readChat(res *http.Response, answer *chatAnswer) error {
	switch kind := res.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "text/html"):
		return &providerError{message: "baseUrl answers with a web page; an API's address usually ends in /v1"}
	case strings.HasPrefix(kind, "application/json"): // a gateway that does not stream
		whole, err := io.ReadAll(res.Body)
		if err != nil {
			return broken(err)
		}
		return answer.add(string(whole), "message")
	}
	// Some servers leave out the blank line that ends the last event.
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(io.MultiReader(res.Body, strings.NewReader("\n\n")))})
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if string(data) == "[DONE]" {
			return nil
		}
		if len(data) == 0 {
			continue
		}
		if err := answer.add(string(data), "delta"); err != nil {
			return err
		}
	}
	if answer.finish == "" {
		return broken(events.Err())
	}
	return nil
}

func (o *openAI) body(req Request) object {
	body := object{"model": o.spec.Model, "messages": o.messages(req), "stream": true, "stream_options": object{"include_usage": true}}
	if limit := o.spec.MaxOutputTokens; limit > 0 && o.official {
		body["max_completion_tokens"] = limit
	} else if limit > 0 { // several compatible servers ignore the newer name
		body["max_tokens"] = limit
	}
	if len(req.Tools) > 0 {
		tools := make([]object, len(req.Tools))
		for i, tool := range req.Tools {
			tools[i] = object{"type": "function", "function": object{"name": tool.Name, "description": tool.Description, "parameters": tool.Schema}}
		}
		body["tools"] = tools
	}
	// Compatible servers enforce a format with a grammar, which leaves the model no way to call a tool.
	if gjson.GetBytes(req.OutputSchema, "type").Str == "object" && (o.official || len(req.Tools) == 0) {
		body["response_format"] = object{"type": "json_schema",
			"json_schema": object{"name": "answer", "schema": req.OutputSchema, "strict": closedSchema(req.OutputSchema)}}
	}
	return body
}

type chatMessage struct {
	Role    Role   `json:"role"`
	Content string `json:"content"`
	CallID  string `json:"tool_call_id,omitempty"`
}

func (o *openAI) messages(req Request) []any {
	messages := make([]any, 0, len(req.Messages)+1)
	if req.System != "" {
		messages = append(messages, chatMessage{Role: "system", Content: req.System})
	}
	for _, m := range alternating(req.Messages) {
		if len(m.Calls) == 0 && m.Opaque == nil {
			messages = append(messages, chatMessage{m.Role, m.Text, m.CallID})
		} else {
			messages = append(messages, o.assistantMessage(m))
		}
	}
	return messages
}

// alternating makes the user and the assistant take turns, without which the
// chat templates of Gemma and Mistral refuse a history.
func alternating(messages []Message) []Message {
	turns := make([]Message, 0, len(messages))
	for i := 0; i < len(messages); {
		var said []string
		for ; i < len(messages) && messages[i].Role == RoleUser; i++ {
			said = append(said, messages[i].Text)
		}
		if said == nil {
			turns, i = append(turns, messages[i]), i+1
			continue
		}
		if n := len(turns); n > 0 && turns[n-1].Role == RoleTool {
			turns = append(turns, Message{Role: RoleAssistant, Text: "OK."})
		}
		turns = append(turns, Message{Role: RoleUser, Text: strings.Join(said, "\n\n")})
	}
	return turns
}

func (o *openAI) assistantMessage(m Message) object {
	var extra chatOpaque
	if m.Opaque != nil && m.Opaque.Binding == o.binding {
		_ = json.Unmarshal(m.Opaque.Data, &extra) // written by chatAnswer.reply
	}
	message := object{"role": m.Role, "content": m.Text}
	maps.Copy(message, extra.Message)
	if len(m.Calls) == 0 {
		return message
	}
	calls := make([]object, len(m.Calls))
	for i, call := range m.Calls {
		calls[i] = object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": objectArguments(call)}}
		maps.Copy(calls[i], extra.Calls[i])
	}
	message["tool_calls"] = calls
	if m.Text == "" {
		message["content"] = nil
	}
	return message
}

func (o *openAI) embed(ctx context.Context, texts []string) ([][]float64, *Usage, error) {
	var res *http.Response
	answer, err := o.embeddings.New(ctx, openai.EmbeddingNewParams{
		Model: o.spec.EmbeddingModel, Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
	}, option.WithResponseInto(&res))
	if err != nil {
		return nil, nil, openAIError(err, res)
	}
	if len(answer.Data) != len(texts) {
		return nil, nil, &providerError{message: fmt.Sprintf("the provider gave %d embeddings for %d texts", len(answer.Data), len(texts))}
	}
	vectors := make([][]float64, len(texts))
	for position, item := range answer.Data {
		i := int(item.Index)
		if i < 0 || i >= len(vectors) || vectors[i] != nil { // some servers leave the index out
			i = position
		}
		vectors[i] = item.Embedding
	}
	if !answer.JSON.Usage.Valid() {
		return vectors, nil, nil
	}
	return vectors, newUsage(answer.Usage.PromptTokens, 0), nil
}

// openAIError reads the body itself, because the SDK understands only OpenAI's own shape of error.
func openAIError(err error, res *http.Response) error {
	if refusal, ok := errors.AsType[*openai.Error](err); ok {
		res = refusal.Response
	}
	if res == nil || res.StatusCode < http.StatusBadRequest {
		return err
	}
	body, _ := io.ReadAll(res.Body)
	return newProviderError(res.StatusCode, string(body))
}
