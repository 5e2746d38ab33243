package mcp

import (
	"context"
	"slices"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

const questionsShown = 20

type question struct {
	InputID    string          `json:"inputId"`
	Type       flows.InputType `json:"type"`
	Prompt     string          `json:"prompt"`
	Options    []string        `json:"options,omitempty"`
	PersonOnly bool            `json:"personOnly,omitempty"`
}

func (q question) forCaller() bool { return !q.PersonOnly }

// report says where a run stands and what the caller can do next. It leaves out
// the run's steps, whose inputs and outputs are its author's business.
func (c *call) report(ctx context.Context, id string) (outcome, error) {
	run, err := c.Runs.Summary(ctx, id)
	if err != nil {
		return outcome{}, err
	}
	out := outcome{Status: run.Status, RunID: id, Untrusted: &foreign{}}
	if !run.Status.Ended() {
		out.Untrusted.Questions, err = c.openQuestions(ctx, id)
		out.Note = nextStep(run.Status, out.Untrusted.Questions)
		return out, err
	}
	if run, err = c.Runs.Result(ctx, run); err != nil {
		return outcome{}, err
	}
	out.Untrusted.Output, out.Untrusted.Error = run.Output, run.Error
	if run.Error != nil && c.caller.Scoped() {
		out.Untrusted.Error = agents.Discreet(run.Error)
	}
	if run.Status == runs.Failed || run.Status == runs.TimedOut {
		out.Note = "Once the cause is gone, resume_flow with this runId continues from the failed step."
	}
	c.release(id)
	return out, nil
}

func (c *call) openQuestions(ctx context.Context, runID string) (questions []question, _ error) {
	inputs, err := c.Runs.Inputs(ctx, runs.InputFilter{RunID: runID, Status: runs.InputStatusOpen, Limit: questionsShown})
	for _, in := range inputs {
		questions = append(questions, question{in.ID, in.Type, in.Prompt, in.Options, in.PersonOnly})
	}
	return questions, err
}

func nextStep(status runs.Status, questions []question) string {
	const wait = " Call get_run with this runId to wait for it; do not start it again."
	switch {
	case slices.ContainsFunc(questions, question.forCaller):
		return "The run has a question. Answer it with answer_input, asking the person if you do not know."
	case status == runs.WaitingForInput || len(questions) > 0:
		return "The run waits for a person, who answers in the app or in the console. You cannot answer for them." + wait
	case status == runs.WaitingForPage:
		return "The run waits for the person to open the app." + wait
	}
	return "The run goes on." + wait
}
