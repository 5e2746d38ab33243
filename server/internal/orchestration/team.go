package orchestration

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// team is the state of one orchestration, rebuilt each time that its run resumes.
// Turn N is journalled under "turn.N", and a helper's Nth reply under "ROLE.N".
type team struct {
	run    *runs.Run
	runner *agents.Runner
	task   string

	members []*member
	helpers []*helper
	turns   int
	final   json.RawMessage
}

// member is a participant.
type member struct {
	agents.Speaker
	name    string
	turns   []Turn
	failure *runs.Failure
}

// helper is an agent that serves the team without being one of it: a manager,
// selector or aggregator. It hears all that the members say.
type helper struct {
	agents.Speaker
	role    string
	replies int
}

func newTeam(r *runs.Run, runner *agents.Runner) *team {
	t := &team{run: r, runner: runner, task: agents.Prompt(r.ModelInput())}
	for _, name := range r.Definition().Participants {
		m := &member{Speaker: agents.Speaker{Agent: r.Snapshot().Agent(flows.AgentTarget(name))}, name: name}
		m.Tell(t.task)
		t.members = append(t.members, m)
	}
	return t
}

func (t *team) addHelper(role, agent string) *helper {
	h := &helper{Speaker: agents.Speaker{Agent: t.run.Snapshot().Agent(flows.AgentTarget(agent))}, role: role}
	h.Tell(t.task)
	t.helpers = append(t.helpers, h)
	return h
}

// member returns the participant of that name, or nil.
func (t *team) member(name string) *member {
	if at := slices.IndexFunc(t.members, func(m *member) bool { return m.name == name }); at >= 0 {
		return t.members[at]
	}
	return nil
}

// speak gives a member the next turn, and lets everyone else hear it.
func (t *team) speak(m *member, task agents.Task) (agents.Reply, error) {
	t.turns++
	reply, err := t.takeTurn(t.run, t.turns, m, task)
	if err != nil {
		return reply, err
	}
	if reply.Text != "" {
		t.final = reply.Output
	}
	if said := report(m, reply); said != "" {
		t.announce(said, m)
	}
	return reply, nil
}

// takeTurn has a member reply to what it has heard. It touches no other member.
func (t *team) takeTurn(r *runs.Run, index int, m *member, task agents.Task) (agents.Reply, error) {
	task.MayAsk = true
	reply, err := t.runner.Reply(r.Scope("turn."+strconv.Itoa(index)), &m.Speaker, task)
	if err == nil {
		m.turns = append(m.turns, Turn{Index: index, Output: reply.Output, Tools: reply.Used, Usage: reply.Usage})
	}
	return reply, err
}

// announce adds text to the history of the helpers, and of each member but one, which may be nil.
func (t *team) announce(text string, except *member) {
	for _, m := range t.members {
		if m != except {
			m.Tell(text)
		}
	}
	for _, h := range t.helpers {
		h.Tell(text)
	}
}

// report is a reply as the others hear it: what the person answered and what
// the member said, without its tool calls and their results. Its words are
// marked if it has read a page.
func report(m *member, reply agents.Reply) string {
	var lines []string
	quote := func(text string) string {
		if m.HasReadPage() {
			return untrusted.Mark(text)
		}
		return text
	}
	for _, exchange := range reply.Asked {
		lines = append(lines, fmt.Sprintf("[%s, to the person] %s\n[the person] %s", m.name, quote(exchange.Question), exchange.Answer))
	}
	if reply.Text != "" {
		lines = append(lines, "["+m.name+"] "+quote(reply.Text))
	}
	return strings.Join(lines, "\n")
}

// consult puts a request to a helper.
func (t *team) consult(h *helper, request string, task agents.Task) (agents.Reply, error) {
	h.replies++
	h.Tell(request)
	return t.runner.Reply(t.run.Scope(h.role+"."+strconv.Itoa(h.replies)), &h.Speaker, task)
}

// decide is consult for an answer under the task's schema. check, unless nil,
// rejects an answer with an error that the helper is shown.
func decide[T any](t *team, h *helper, request string, task agents.Task, check func(T) error) (T, error) {
	var decision T
	task.Check = func(answer json.RawMessage) error {
		decision = *new(T)
		if err := json.Unmarshal(answer, &decision); err != nil || check == nil {
			return err
		}
		return check(decision)
	}
	_, err := t.consult(h, request, task)
	return decision, err
}

// checkSpeaker returns an error unless name is a participant's.
func (t *team) checkSpeaker(name string) error {
	if t.member(name) != nil {
		return nil
	}
	return fmt.Errorf("%.100q is not in the team; name one of %s", name, strings.Join(t.run.Definition().Participants, ", "))
}

// roster lists the members with their descriptions.
func (t *team) roster() string {
	var text strings.Builder
	text.WriteString("The team:")
	for _, m := range t.members {
		text.WriteString(strings.TrimSuffix("\n- "+m.name+": "+m.Agent.Description, ": "))
	}
	return text.String()
}

// briefing tells a member how to read a shared conversation.
func briefing(m *member) string {
	return fmt.Sprintf("You are %s, one of a team of agents. A message that begins with [name] is from that teammate. Write only your own contribution, without such a label.", m.name)
}

func (t *team) result(strategy flows.Strategy, reason StopReason) Result {
	result := Result{Strategy: strategy, FinalOutput: t.final, StopReason: reason}
	for _, m := range t.members {
		result.Participants = append(result.Participants, Participant{ParticipantID: m.name, Turns: append([]Turn{}, m.turns...), Output: m.output(),
			AgentID: m.Agent.Name, AgentGeneration: m.Agent.Generation, Provider: m.Provider, Model: m.Model,
			Tools: append([]string{}, m.Used...), Usage: m.Usage, Error: m.failure})
		result.Usage = result.Usage.Plus(m.Usage)
	}
	for _, h := range t.helpers {
		result.Usage = result.Usage.Plus(h.Usage)
	}
	return result
}

// output is the last thing that the member said, or nil.
func (m *member) output() json.RawMessage {
	for _, turn := range slices.Backward(m.turns) {
		if string(turn.Output) != `""` {
			return turn.Output
		}
	}
	return nil
}
