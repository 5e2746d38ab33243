// Package models talks to language models. It keeps the profiles that name
// them, and offers one provider-neutral operation, the turn: no provider's type
// leaves its adapter.
package models

import "encoding/json"

// Role says who wrote a message.
type Role string

// The roles of a conversation.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one entry of a conversation. Run journals store it, so its JSON
// form may gain fields but never change them.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Calls are the tools that an assistant message asks for. Each must be
	// answered by one of the tool messages that follow it directly.
	Calls []Call `json:"calls,omitempty"`
	// CallID and Failed belong to a tool message.
	CallID string `json:"callId,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	Opaque *Opaque `json:"opaque,omitempty"`
}

// Call is a model's request to use a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is what the model wrote, which need not be JSON.
	Arguments string `json:"arguments"`
}

// Opaque holds what a provider attached to a message and wants back with it,
// such as reasoning and its signature.
type Opaque struct {
	// Binding identifies the circumstances under which Data is valid. The
	// adapter leaves Data out of a request that does not meet them.
	Binding string          `json:"binding"`
	Data    json.RawMessage `json:"data"`
}

// Tool describes a tool to a model. Its name must be one that providers accept:
// up to 64 ASCII letters, digits, "_" and "-".
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
}

// Request is everything that a model sees for one turn.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// OutputSchema asks the provider to constrain the answer, where it can.
	// The caller still has to validate it.
	OutputSchema json.RawMessage

	// Agent and Turn, the number of turns that the agent has taken before this
	// one, select the answer of a scripted model. No provider receives them.
	Agent string
	Turn  int
}

// Stop says why a model stopped writing.
type Stop string

// The ways in which a turn ends.
const (
	StopFinished Stop = "finished" // with an answer, or with calls
	StopLength   Stop = "length"
	StopRefused  Stop = "refused"
)

// Reply is a finished turn. Run journals store it.
type Reply struct {
	Message  Message `json:"message"`
	Stop     Stop    `json:"stop"`
	Provider string  `json:"provider"`
	Model    string  `json:"model"`
	// Usage is nil if the provider reported none.
	Usage *Usage `json:"usage,omitempty"`
}

// Usage counts tokens. Input includes those read from a provider's cache.
type Usage struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
	TotalTokens  int64 `json:"totalTokens"`
}

func newUsage(input, output int64) *Usage {
	return &Usage{InputTokens: input, OutputTokens: output, TotalTokens: input + output}
}

// Plus returns the sum of u and v, which is nil only if both are.
func (u *Usage) Plus(v *Usage) *Usage {
	switch {
	case u == nil:
		return v
	case v == nil:
		return u
	}
	return newUsage(u.InputTokens+v.InputTokens, u.OutputTokens+v.OutputTokens)
}

// Delta is a piece of an answer that is still being written.
type Delta struct {
	// Offset is the number of bytes of the answer that come before Text. A turn
	// that is tried again starts over at 0, and replaces what was shown.
	Offset int
	Text   string
}
