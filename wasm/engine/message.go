package engine

import (
	"fmt"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

// maxReason bounds the part of a message that says what went wrong.
const maxReason = 2000

// explain writes a failure for a model: where it stopped, what stands, and what to do next.
func (o *operation) explain(f *failure) *page.Failure {
	out := &page.Failure{Code: f.code, Effect: page.NoEffect, Nearest: f.nearest, Undeclared: f.undeclared}
	for _, problem := range f.problems[:min(len(f.problems), page.MaxParams)] {
		out.Problems = append(out.Problems, page.Problem{Path: o.vault.text(problem.Path), Message: o.vault.text(problem.Message)})
	}
	reason := strings.TrimSuffix(page.Clip(o.vault.redact(f.text), maxReason), ".")
	if !strings.HasSuffix(reason, "?") {
		reason += "."
	}
	out.Reason = reason
	name, failed := o.vault.text(o.root.Action), f.step
	if failed == nil && !o.resumed {
		failed = o.root
	}
	if failed != nil {
		out.Effect = failed.Effect
	}
	if o.isResumable(f) {
		out.Resume = &page.Handle{RunID: o.runID, From: o.root.current().top().index}
	}
	switch {
	case failed != nil && failed != o.root:
		out.Code, out.Cause, out.Step = page.StepFailed, f.code, failed.top().index
		out.Message = fmt.Sprintf("%s stopped at step %s of %d (%s): %s %s", name, failed.path, len(o.root.children), o.vault.text(failed.Action), reason, o.whatStands(failed))
	case out.Effect == page.Unknown:
		out.Message = fmt.Sprintf("%s ran, but was not seen to work: %s It may or may not have taken effect.", name, reason)
	case o.resumed:
		out.Message = fmt.Sprintf("%s was not resumed: %s Nothing more was changed.", name, reason)
	default:
		out.Message = fmt.Sprintf("%s did not run: %s Nothing was changed.", name, reason)
	}
	out.Message += advice(out, f.code, o.touched)
	return out
}

func (o *operation) isResumable(f *failure) bool {
	switch {
	case o.root.flow == nil || f.code == page.ResumeStale || o.owner != o.Engine.account:
		return false
	case o.resumed && o.root.current().Effect != page.Unknown:
		return true
	}
	return o.resumed && !o.touched || o.restartPoint() != nil
}

func (o *operation) whatStands(failed *step) string {
	var text string
	switch done := failed.top().index - 1; {
	case done == 1:
		text = "Step 1 has taken effect and is not undone. "
	case done > 1:
		text = fmt.Sprintf("Steps 1 to %d have taken effect and are not undone. ", done)
	}
	if failed.parent != o.root && failed.index > 1 {
		text += "So have the earlier steps of " + failed.parent.Action + ". "
	}
	if last := failed.lastInDoubt(); last != nil {
		return text + "Steps " + failed.path + " to " + last.path + " may or may not have taken effect."
	}
	if failed.Effect == page.Unknown {
		return text + "Step " + failed.path + " may or may not have taken effect."
	}
	return text + "Step " + failed.path + " changed nothing."
}

func advice(f *page.Failure, cause page.Code, begun bool) string {
	var text string
	if cause == page.PermissionDenied || cause == page.Cancelled {
		text = " Do not try again unless the person asks."
	}
	switch {
	case f.Resume != nil:
		return text + fmt.Sprintf(" To continue from step %d once the cause is dealt with, call %s with runId %q; do not start again.", f.Resume.From, page.ResumeAction, f.Resume.RunID)
	case f.Effect == page.Unknown:
		return text + " Look at the page before doing anything else: repeating it could do it twice."
	case cause == page.ResumeStale:
		return " Put the page back as it was and resume, or look at the page and start the flow again."
	case cause == page.InvalidParams && !begun:
		return " Correct the arguments and call it again."
	}
	return text
}
