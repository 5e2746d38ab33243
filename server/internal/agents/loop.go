package agents

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// maxCorrections is how often an agent is asked again for an unusable answer.
const maxCorrections = 2

// loop is one reply in the making.
type loop struct {
	*Runner
	speaker *Speaker
	task    Task
	reply   Reply
	// fleeting holds, by their place in the history, the results that may not be stored.
	fleeting map[int]string
}

// Reply lets an agent take model turns and call tools until it answers or takes
// an exit. Each reply needs a scope of its own. On a failure the Reply still
// says what was used.
func (a *Runner) Reply(r *runs.Run, speaker *Speaker, task Task) (Reply, error) {
	if task.Schema == nil {
		task.Schema = speaker.Agent.OutputSchema
	}
	if n := len(speaker.History); n == 0 || speaker.History[n-1].Role == models.RoleAssistant {
		speaker.Tell("Continue.")
	}
	l := &loop{Runner: a, speaker: speaker, task: task, fleeting: map[int]string{}}
	err := l.run(r)
	return l.reply, err
}

func (l *loop) run(r *runs.Run) error {
	agent := l.speaker.Agent
	steps, corrections := cmp.Or(agent.MaximumSteps, flows.DefaultMaximumSteps), 0
	for n := 1; ; n++ {
		key := strconv.Itoa(n)
		t, err := l.takeTurn(r, key)
		if err != nil {
			return err
		}
		if len(t.Message.Calls) == 0 {
			problem := l.accept(t.Message.Text)
			if problem == nil {
				return nil
			}
			if corrections++; corrections > maxCorrections || n == steps {
				return r.Blame(key, runs.Fail(CodeInvalidOutput, "agent %q gave no usable answer in %d tries: %v", agent.Name, corrections, problem))
			}
			l.speaker.Tell("That answer cannot be used: " + problem.Error() + "\nAnswer again.")
			continue
		}
		if n == steps && !t.exits() { // the model would never see the results
			return r.Blame(key, runs.Fail(CodeStepLimit, "agent %q was still calling tools after %d turns, its maximumSteps", agent.Name, steps))
		}
		if err := l.runCalls(r, key, t); err != nil || l.reply.Exit != "" {
			return err
		}
	}
}

// turn is the journal's record of a model turn.
type turn struct {
	models.Reply
	// Plans says what each call meant when it was made. The tools on offer may
	// differ by the time that the run resumes.
	Plans []plan `json:"plans,omitempty"`
}

// takeTurn has the model take one turn, or replays it, and adds it to the history.
func (l *loop) takeTurn(r *runs.Run, key string) (turn, error) {
	s := l.speaker
	t, err := runs.Do(r, runs.Step{Key: key, Kind: "turn", Name: s.Agent.Name}, func(ctx context.Context) (turn, error) {
		return l.callModel(ctx, r, key)
	})
	if err != nil {
		return t, err
	}
	s.Turns, s.Provider, s.Model = s.Turns+1, t.Provider, t.Model
	s.Usage, l.reply.Usage = s.Usage.Plus(t.Usage), l.reply.Usage.Plus(t.Usage)
	switch t.Stop {
	case models.StopRefused:
		return t, r.Blame(key, runs.Fail(CodeRefused, "the model of agent %q refused: %.500s", s.Agent.Name, cmp.Or(t.Message.Text, "it gave no reason")))
	case models.StopLength:
		return t, r.Blame(key, runs.Fail(CodeCutOff, "the answer of agent %q was cut off at its model's length limit; raise the profile's maxOutputTokens, or lower its contextTokens", s.Agent.Name))
	}
	if strings.TrimSpace(t.Message.Text) != "" || len(t.Message.Calls) > 0 {
		s.History = append(s.History, t.Message)
	}
	return t, nil
}

func (l *loop) callModel(ctx context.Context, r *runs.Run, key string) (turn, error) {
	agent := l.speaker.Agent
	model, err := l.Models.Model(ctx, agent.Model)
	if err != nil {
		return turn{}, err
	}
	live := &stream{run: r, key: key, agent: agent.Name}
	if l.task.Attend != nil {
		done, err := l.task.Attend(ctx, live.recap)
		if err != nil {
			return turn{}, err
		}
		defer done()
	}
	box, err := l.toolbox(ctx, r)
	if err != nil {
		return turn{}, err
	}
	req := model.Fit(models.Request{System: l.system(r), Messages: l.history(), Tools: box.tools,
		OutputSchema: l.task.Schema, Agent: agent.Name, Turn: l.speaker.Turns})
	var reply models.Reply
	err = l.Metered(ctx, r, func() (int64, error) {
		reply, err = model.Turn(ctx, req, live.add)
		if reply.Usage == nil {
			return models.Estimate(req, reply.Message), err
		}
		return reply.Usage.TotalTokens, err
	})
	return turn{reply, box.plan(reply.Message.Calls)}, err
}

// history is the speaker's, as its model reads it.
func (l *loop) history() []models.Message {
	if len(l.fleeting) == 0 {
		return l.speaker.History
	}
	history := slices.Clone(l.speaker.History)
	for i, text := range l.fleeting {
		history[i].Text = text
	}
	return history
}

func (l *loop) system(r *runs.Run) string {
	parts := []string{l.speaker.Agent.Instructions}
	if l.task.Briefing != "" {
		parts = append(parts, l.task.Briefing)
	}
	if agent := l.speaker.Agent; agent.UsesPage() || untrusted.Reaches(r.Snapshot(), agent.Uses()...) {
		parts = append(parts, pageBriefing)
	} else if l.speaker.HasReadPage() {
		parts = append(parts, markBriefing)
	}
	if l.task.Schema != nil {
		parts = append(parts, "Give your final answer as JSON and nothing else. It must satisfy this JSON Schema:\n"+Plain(l.task.Schema))
	}
	return strings.Join(parts, "\n\n")
}

func jsonString(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string always encodes
	return data
}
