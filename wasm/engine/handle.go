package engine

import (
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A handle stands in the list of tools for a run that is parked in storage.
type handle struct {
	runID, flow string
	risk        page.Risk
	expires     float64
}

// addHandle keeps the account's handles in order of age, and forgets those that have expired.
func (e *Engine) addHandle(a *account, h handle) {
	a.handles = slices.DeleteFunc(a.handles, func(other handle) bool { return other.runID == h.runID || e.now > other.expires })
	a.handles = append(a.handles, h)
	for i := len(a.handles) - 1; i > 0 && a.handles[i-1].expires > h.expires; i-- {
		a.handles[i-1], a.handles[i] = h, a.handles[i-1]
	}
	e.registry.revision++
}

func (e *Engine) dropHandle(a *account, runID string) {
	before := len(a.handles)
	a.handles = slices.DeleteFunc(a.handles, func(h handle) bool { return h.runID == runID })
	e.registry.revision += before - len(a.handles)
}

// resumeTool describes resume_flow, which exists only while there is a handle.
func (e *Engine) resumeTool() (tool page.Tool, exists bool) {
	param, risk := resumeParams[0], page.Read
	var waiting []string
	for i := len(e.account.handles) - 1; i >= 0; i-- {
		if h := e.account.handles[i]; e.now <= h.expires && len(waiting) < maxListed {
			param.Options, risk = append(param.Options, h.runID), risk.Max(h.risk)
			waiting = append(waiting, h.flow+" ("+h.runID+")")
		}
	}
	return page.Tool{
		ID: page.ResumeAction, Label: page.ResumeAction + " (" + string(risk) + ")", Kind: risk, Available: true,
		Desc:        "Continue a failed flow from the step where it stopped. Waiting, newest first: " + strings.Join(waiting, ", "),
		InputSchema: page.Schema([]page.Param{param}),
	}, waiting != nil
}
