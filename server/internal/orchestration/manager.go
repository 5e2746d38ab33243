package orchestration

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// maxDrafts is how many plans in a row the person may turn down.
const maxDrafts = 5

// What the manager is asked.
const (
	firstPlan  = "Before the team starts, write down the facts (what is given, what must be found out, what you only assume) and a short plan that uses the members that the task needs."
	newPlan    = "The team is stuck, and will start afresh with only your notes. Bring the facts up to date with all that was learned, and write a plan that avoids what went wrong."
	assess     = "Judge where the work stands. Unless the task is done, name who acts next and what they should do."
	finished   = "The task is done. Write the final answer for the person who set it."
	unfinished = "The team has reached its limit. Write the best answer that you can for the person who set the task, and say what is still missing."
)

// taskLedger is what the manager knows and intends.
type taskLedger struct {
	Facts []string `json:"facts"`
	Plan  []string `json:"plan"`
}

var taskLedgerSchema = json.RawMessage(`{"type":"object","additionalProperties":false,"required":["facts","plan"],"properties":{
"facts":{"type":"array","items":{"type":"string"}},
"plan":{"type":"array","items":{"type":"string"},"description":"The steps, in order."}}}`)

func (l taskLedger) String() string {
	var text strings.Builder
	text.WriteString("Facts:")
	for _, fact := range l.Facts {
		text.WriteString("\n- " + fact)
	}
	text.WriteString("\nPlan:")
	for i, step := range l.Plan {
		fmt.Fprintf(&text, "\n%d. %s", i+1, step)
	}
	return text.String()
}

// progressLedger is the manager's judgement of one round.
type progressLedger struct {
	Reason      string `json:"reason"`
	Done        bool   `json:"done"`
	Looping     bool   `json:"looping"`
	Progressing bool   `json:"progressing"`
	Next        string `json:"next"`
	Instruction string `json:"instruction"`
}

var progressLedgerSchema = json.RawMessage(`{"type":"object","additionalProperties":false,
"required":["reason","done","looping","progressing","next","instruction"],"properties":{
"reason":{"type":"string","description":"Why you judge so."},
"done":{"type":"boolean","description":"The whole task is done."},
"looping":{"type":"boolean","description":"The team repeats itself."},
"progressing":{"type":"boolean","description":"The last turn brought the task closer, or the work has just begun."},
"next":{"type":"string","description":"The name of the member who acts next; empty when done."},
"instruction":{"type":"string","description":"What that member should do; empty when done."}}}`)

// count adds a stall for a bad round, and takes one away for a good round.
func (l progressLedger) count(stalls int) int {
	if !l.Done && (l.Looping || !l.Progressing) {
		return stalls + 1
	}
	return max(stalls-1, 0)
}

// manager leads a Magentic team.
type manager struct {
	team   *team
	helper *helper
	review bool
	plans  int
}

func (m *manager) task(schema json.RawMessage) agents.Task {
	return agents.Task{Schema: schema, Briefing: "You manage a team of agents: you plan and direct, and they do the work. " +
		"A message that begins with [name] is from that member.\n" + m.team.roster()}
}

// plan has the manager write a task ledger, which the person may have to approve,
// and starts the members afresh from it. It reports whether there is a plan.
func (m *manager) plan(request string) (bool, error) {
	for range maxDrafts {
		ledger, err := decide(m.team, m.helper, request, m.task(taskLedgerSchema), func(l taskLedger) error {
			if len(l.Plan) == 0 {
				return errors.New("the plan has no steps")
			}
			return nil
		})
		if err != nil {
			return false, err
		}
		m.plans++
		key := "plan." + strconv.Itoa(m.plans)
		m.team.run.Emit(key, "ledger.task", struct {
			Revision int `json:"revision"`
			taskLedger
		}{m.plans, ledger})

		approved, wish, err := m.submit(key, ledger)
		if approved {
			for _, member := range m.team.members {
				member.History = nil
				member.Tell(m.team.task)
				member.Tell("[manager] " + ledger.String())
			}
		}
		if err != nil || wish == "" {
			return approved, err
		}
		request = "The person turned that plan down, and said: " + wish + "\nWrite the facts and the plan again."
	}
	return false, nil
}

// submit asks the person about a plan. If they turn it down, it returns what
// they want changed, or nothing if they want the run to stop.
func (m *manager) submit(key string, ledger taskLedger) (approved bool, wish string, err error) {
	if !m.review {
		return true, "", nil
	}
	answer, err := m.team.run.Ask(key+".review", runs.Question{Type: flows.InputConfirmation, Prompt: "Go ahead with this plan?\n" + ledger.String(), Details: ledger})
	if err != nil || string(answer.Value) == "true" {
		return err == nil, "", err
	}
	answer, err = m.team.run.Ask(key+".change", runs.Question{Type: flows.InputText, Prompt: `What should change in the plan? Answer "stop" to end the run.`})
	if wish = strings.TrimSpace(agents.Plain(answer.Value)); strings.EqualFold(strings.Trim(wish, `".!`), "stop") {
		wish = ""
	}
	return false, wish, err
}

func (m *manager) judge() (progressLedger, error) {
	return decide(m.team, m.helper, assess, m.task(progressLedgerSchema), func(l progressLedger) error {
		switch {
		case l.Done:
			return nil
		case strings.TrimSpace(l.Instruction) == "":
			return errors.New("the task is not done, so an instruction is needed")
		}
		return m.team.checkSpeaker(l.Next)
	})
}

func (m *manager) publish(round, stalls int, ledger progressLedger) {
	m.team.run.Emit("round."+strconv.Itoa(round), "ledger.progress", struct {
		Round  int `json:"round"`
		Stalls int `json:"stalls"`
		progressLedger
	}{round, stalls, ledger})
}

// conclude has the manager write the final output.
func (m *manager) conclude(request string) error {
	reply, err := m.team.consult(m.helper, request, m.task(nil))
	if err == nil {
		m.team.final = reply.Output
	}
	return err
}
