package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

const (
	parallelCalls = 8
	// maxResultShown bounds what a model reads of one result. The journal has all of it.
	maxResultShown = 64 << 10
)

// outcome is what came of one call.
type outcome struct {
	text    string
	failed  bool
	invoked bool
	asked   *Exchange
	// fleeting, if set, is what the model reads in place of text. It is never stored.
	fleeting string
}

func notRun(reason string) outcome {
	return outcome{text: "The tool did not run: " + reason, failed: true}
}

// runCalls makes a turn's calls at once, and adds their results to the history
// in the order of the calls.
func (l *loop) runCalls(r *runs.Run, key string, t turn) error {
	calls, lanes := t.Message.Calls, lanesOf(t.Plans)
	outcomes := make([]outcome, len(calls))
	err := r.Parallel(len(lanes), parallelCalls, func(r *runs.Run, lane int) (err error) {
		blocked := false
		for _, i := range lanes[lane] {
			if blocked {
				outcomes[i] = notRun("an earlier page action of this turn failed.")
			} else if outcomes[i], err = l.runCall(r, fmt.Sprintf("%s.%d", key, i+1), calls[i], t.Plans[i]); err != nil {
				return err
			}
			blocked = outcomes[i].failed
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		l.record(t.Message, i, t.Plans[i], o)
	}
	return nil
}

// lanesOf groups the calls that must run in order: those that use the page.
func lanesOf(plans []plan) [][]int {
	var lanes [][]int
	var onPage []int
	for i, p := range plans {
		if p.Action == actionPage || p.Action == actionDescribe {
			onPage = append(onPage, i)
		} else {
			lanes = append(lanes, []int{i})
		}
	}
	if onPage != nil {
		lanes = append(lanes, onPage)
	}
	return lanes
}

func (l *loop) record(message models.Message, i int, p plan, o outcome) {
	call := message.Calls[i]
	if o.fleeting != "" {
		l.fleeting[len(l.speaker.History)] = o.fleeting
	}
	l.speaker.History = append(l.speaker.History, models.Message{Role: models.RoleTool, CallID: call.ID, Text: o.text, Failed: o.failed})
	if o.invoked {
		l.speaker.Used, l.reply.Used = addOnce(l.speaker.Used, p.Tool), addOnce(l.reply.Used, p.Tool)
	}
	if o.asked != nil {
		l.reply.Asked = append(l.reply.Asked, *o.asked)
	}
	if p.Action == actionExit && p.Problem == "" {
		text := strings.TrimSpace(Spoken(message.Text) + "\n" + gjson.Get(call.Arguments, "note").Str)
		l.reply.Exit, l.reply.Text, l.reply.Output = p.Tool, text, jsonString(text)
	}
}

// runCall makes one call. What the model can act on is an outcome; an error ends the reply.
func (l *loop) runCall(r *runs.Run, key string, call models.Call, p plan) (outcome, error) {
	if p.Problem != "" {
		return notRun(p.Problem), nil
	}
	arguments, err := canonical(call.Arguments)
	if err != nil {
		return outcome{}, err
	}
	switch p.Action {
	case actionExit:
		return outcome{text: "Done."}, nil
	case actionAsk:
		return l.ask(r, key, arguments)
	case actionDescribe:
		return l.describePage(r, key, arguments)
	case actionPage:
		return l.actOnPage(r, key, p, arguments)
	case actionFlow:
		return l.runFlow(r, key, p, arguments)
	}
	if p.Confirm {
		answer, err := r.Ask(key+".approval", approval(l.speaker.Agent.Name, p.Tool, arguments))
		if err != nil || string(answer.Value) != "true" {
			return notRun("the person declined this call. Do not try it again unless they ask you to."), err
		}
	}
	return outcomeOf(l.callTool(r, key, tools.Tool{Name: p.Tool, Idempotent: p.Idempotent}, arguments))
}

// runFlow marks the whole input once the agent has read a page, since it may copy or reword what it read.
func (l *loop) runFlow(r *runs.Run, key string, p plan, input json.RawMessage) (outcome, error) {
	ref, _ := flows.FlowTool(p.Tool)
	step := runs.Step{Key: key, Kind: "flow", Name: ref.FlowID, Input: input}
	if l.speaker.HasReadPage() {
		step.Marked = jsonString(untrusted.Mark(Prompt(input)))
	}
	o, err := outcomeOf(r.Child(step, ref, input))
	if err == nil && (step.Marked != nil || untrusted.Reaches(r.Snapshot(), flows.Use{Target: ref.Target()})) {
		o.text = untrusted.Mark(o.text)
	}
	return o, err
}

// outcomeOf turns a failed call into news for the model, unless the failure
// must end the reply: trying something else would override a person's answer,
// their silence, or the budget.
func outcomeOf(output json.RawMessage, err error) (outcome, error) {
	if err == nil {
		return outcome{text: models.Clip(Plain(output), maxResultShown), invoked: true}, nil
	}
	failure, ok := Handleable(err)
	if !ok || slices.Contains([]string{runs.CodeOutcomeUnknown, runs.CodeCancelled, runs.CodeExpired, CodeTokenBudget}, failure.Code) {
		return outcome{}, err
	}
	return outcome{text: "The call failed: " + failure.Message, failed: true, invoked: true}, nil
}

// Handleable returns err as a step's failure, unless it is how a run parks or stops.
func Handleable(err error) (*runs.Failure, bool) {
	failure, ok := errors.AsType[*runs.Failure](err)
	return failure, ok && !runs.Interrupted(err)
}
