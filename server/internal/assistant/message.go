package assistant

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// maxParts bounds what is shown of a run with very many steps.
const maxParts = 500

// Message is what a person wrote, with the answer so far. It holds nothing of the
// agent's instructions or reasoning, nor the arguments and results of the server's tools.
type Message struct {
	ID        string        `json:"id" doc:"Also the id of its run."`
	Text      string        `json:"text"`
	CreatedAt time.Time     `json:"createdAt"`
	Status    runs.Status   `json:"status" enum:"Pending,Running,WaitingForInput,WaitingForPage,Sleeping,Succeeded,Failed,Cancelled,TimedOut"`
	Revision  int64         `json:"revision" doc:"Grows as the answer does."`
	Parts     []MessagePart `json:"parts"`
	Error     *Trouble      `json:"error,omitempty"`
	Remedy    string        `json:"remedy,omitempty" enum:"retry,continue" doc:"How to go on after an error: try this message again, or send another."`
}

// MessagePart is one piece of an answer.
type MessagePart struct {
	Key      string             `json:"key"`
	Type     string             `json:"type" enum:"text,page,tool,question"`
	Status   runs.StepStatus    `json:"status" enum:"Running,Waiting,Succeeded,Failed,Stopped"`
	Text     string             `json:"text,omitempty" doc:"Markdown, from a model or a flow."`
	Name     string             `json:"name,omitempty" doc:"The action, tool or flow."`
	Receipt  json.RawMessage    `json:"receipt,omitempty"`
	Question *runs.InputRequest `json:"question,omitempty"`

	at time.Time
}

func (s *Service) message(ctx context.Context, id string) (Message, error) {
	run, err := s.Runs.Get(ctx, id)
	if err != nil {
		return Message{}, err
	}
	questions, err := s.Runs.Inputs(ctx, runs.InputFilter{RunID: id, Limit: maxParts})
	m := Message{ID: id, Text: gjson.GetBytes(run.Input, "prompt").Str, CreatedAt: run.CreatedAt, Status: run.Status, Revision: run.LastEventID, Parts: partsOf(run, questions)}
	if run.Error != nil {
		m.Error, m.Remedy = troubleOf(run.Error)
	}
	return m, err
}

func partsOf(run runs.Record, questions []runs.InputRequest) []MessagePart {
	parts := []MessagePart{}
	for _, step := range run.Steps {
		if part, shown := partOf(step, run.FlowID == FlowID); shown {
			parts = append(parts, part)
		}
	}
	parts = parts[max(0, len(parts)-maxParts):]
	for _, question := range questions {
		status := runs.StepStatusSucceeded
		if question.Status == runs.InputStatusOpen {
			status = runs.StepStatusWaiting
		}
		parts = append(parts, MessagePart{Key: question.ID, Type: "question", Status: status, Question: &question, at: question.CreatedAt})
	}
	slices.SortStableFunc(parts, func(a, b MessagePart) int { return a.at.Compare(b.at) })
	if run.FlowID != FlowID && run.Status == runs.Succeeded {
		parts = append(parts, MessagePart{Key: "output", Type: "text", Status: runs.StepStatusSucceeded, Text: outputText(run.Output)})
	}
	return parts
}

// partOf shows a step. The turns of agents inside a flow are that flow's own business.
func partOf(step runs.StepRecord, conversing bool) (MessagePart, bool) {
	part := MessagePart{Key: step.Key, Status: step.Status, at: step.StartedAt}
	switch step.Kind {
	case "turn":
		part.Type, part.Text = "text", agents.Spoken(gjson.GetBytes(step.Output, "message.text").Str)
		return part, conversing && (strings.TrimSpace(part.Text) != "" || step.Status == runs.StepStatusRunning)
	case "page":
		part.Type, part.Name, part.Receipt = "page", step.Name, step.Output
		if step.Error != nil && gjson.GetBytes(step.Error.Details, "changed").IsObject() {
			part.Receipt = step.Error.Details
		}
	case "tool", "flow":
		part.Type, part.Name = "tool", step.Name
	}
	return part, part.Type != ""
}

// outputText is a flow's output as Markdown: text as it is, and anything else as JSON.
func outputText(output json.RawMessage) string {
	value := gjson.ParseBytes(output)
	for _, candidate := range []gjson.Result{value, value.Get("finalOutput"), value.Get("answer")} {
		if candidate.Type == gjson.String {
			return candidate.Str
		}
	}
	return "```json\n" + value.Get("@pretty").Raw + "```"
}

func troubleOf(failure *runs.Failure) (_ *Trouble, remedy string) {
	switch failure.Code {
	case agents.CodeStepLimit, agents.CodeTokenBudget, agents.CodeCutOff, agents.CodeRefused, runs.CodeCancelled, runs.CodeDeclined:
		return &Trouble{Code: failure.Code}, "continue"
	}
	return &Trouble{Code: failure.Code, Message: agents.Discreet(failure).Message}, "retry"
}
