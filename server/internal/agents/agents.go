// Package agents is the one tool loop behind every agent, written over the run
// journal: each model turn and each tool call is a step, so a run that resumes
// repeats none of them.
//
// The keys below a reply's scope are stored data. Turn N is "N"; its call I is
// "N.I", and that call's approval is "N.I.approval".
package agents

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// Codes of the failures of an agent.
const (
	CodeRefused          = "MODEL_REFUSED"
	CodeCutOff           = "MODEL_CUT_OFF"
	CodeInvalidOutput    = "INVALID_OUTPUT"
	CodeStepLimit        = "STEP_LIMIT"
	CodeTokenBudget      = "TOKEN_BUDGET"
	CodeInvalidArguments = "INVALID_ARGUMENTS"
)

// Runner runs agents and tools inside runs.
type Runner struct {
	DB     *store.Store
	Models *models.Profiles
	Tools  *tools.Service
	Pages  *pagestep.Driver
	// OnTokens is told what each model call used. It must not block.
	OnTokens func(int64)
}

// Speaker is one agent in one conversation, with what it has used so far. It
// replies to one task at a time.
type Speaker struct {
	Agent *flows.Agent
	// History is what the agent has been told and has said. Reply adds to it,
	// also when it fails, and the caller adds what the agent should hear next.
	History []models.Message
	// Turns counts its model turns, and Provider and Model say who took the last.
	Turns           int
	Provider, Model string
	Usage           *models.Usage
	// Used names each tool that was really invoked, in order of first use.
	Used []string
}

// Tell adds a user message to the speaker's history.
func (s *Speaker) Tell(text string) {
	s.History = append(s.History, models.Message{Role: models.RoleUser, Text: text})
}

// HasReadPage reports whether a page's words can be in what the speaker writes: its
// history holds some, or it is offered the page's tools with their descriptions.
func (s *Speaker) HasReadPage() bool {
	return s.Agent.UsesPage() || slices.ContainsFunc(s.History, func(m models.Message) bool { return untrusted.Marked(m.Text) })
}

// Task shapes one reply. Its zero value asks for the agent's ordinary answer.
type Task struct {
	// Briefing follows the agent's instructions in the system prompt.
	Briefing string
	// MayAsk lets the agent ask the person, even if its tools do not include ask.
	MayAsk bool
	// Exits are tools that end the reply when the agent calls one.
	Exits []Exit
	// Schema replaces the agent's output schema, and Check, if set, judges an
	// answer that satisfies it. The agent is shown Check's error and asked again.
	Schema json.RawMessage
	Check  func(json.RawMessage) error
	// Attend, if set, is called before each turn that is not a replay, and done after
	// it. In between, recap sends the turn's text so far to the run's followers again.
	Attend func(ctx context.Context, recap func()) (done func(), err error)
}

// Exit is a tool by which an agent gives up its turn, with an optional note.
type Exit struct{ Name, Description string }

// Reply is what an agent came to.
type Reply struct {
	// Text is the agent's last message. Output is that text as a JSON string,
	// or the JSON that it holds if there is a schema.
	Text   string
	Output json.RawMessage
	// Exit names the exit that the agent took, if any.
	Exit  string
	Usage *models.Usage
	Used  []string
	// Asked lists what the person answered on the way.
	Asked []Exchange
}

// Exchange is a question to the person, with the answer.
type Exchange struct{ Question, Answer string }

// Agent gives a pinned agent the input and returns its output. It serves direct
// flows, agent nodes and routing.
func (a *Runner) Agent(r *runs.Run, target flows.Target, input json.RawMessage) (json.RawMessage, error) {
	speaker := &Speaker{Agent: r.Snapshot().Agent(target)}
	speaker.Tell(Prompt(input))
	reply, err := a.Reply(r, speaker, Task{})
	return reply.Output, err
}

// Prompt returns the text that an agent gets for an input: input.prompt if that
// is the only field, and otherwise the whole input.
func Prompt(input json.RawMessage) string {
	value := gjson.ParseBytes(input)
	if fields := value.Map(); len(fields) == 1 && fields["prompt"].Exists() {
		value = fields["prompt"]
	}
	if text := Plain(json.RawMessage(value.Raw)); strings.TrimSpace(text) != "" {
		return text
	}
	return "(no input)" // providers refuse an empty message
}

// Plain returns a JSON value as a model should read it: a string without quotes, and no needless escapes.
func Plain(value json.RawMessage) string {
	if parsed := gjson.ParseBytes(value); parsed.Type == gjson.String {
		return parsed.Str
	}
	return exact.Unescape(string(value))
}

func addOnce(list []string, name string) []string {
	if slices.Contains(list, name) {
		return list
	}
	return append(list, name)
}
