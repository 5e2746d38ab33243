package engine

import (
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A handle stands in the list of tools for a run that is parked in storage.
type handle struct {
	flow    string
	risk    page.Risk
	expires float64
}

func (e *Engine) addHandle(a *account, runID string, h handle) {
	a.handles[runID] = h
	e.registry.revision++
}

func (e *Engine) dropHandle(a *account, runID string) {
	if _, held := a.handles[runID]; held {
		delete(a.handles, runID)
		e.registry.revision++
	}
}

// resumeTool describes resume_flow, which exists only while there is a handle.
func (e *Engine) resumeTool() (tool page.Tool, exists bool) {
	handles := e.account.handles
	newest := slices.DeleteFunc(page.SortedKeys(handles), func(id string) bool { return e.now > handles[id].expires })
	slices.SortStableFunc(newest, func(a, b string) int { return int(handles[b].expires - handles[a].expires) })
	param, risk := resumeParams[0], page.Read
	var waiting []string
	for _, id := range newest[:min(len(newest), maxListed)] {
		param.Options, risk = append(param.Options, id), risk.Max(handles[id].risk)
		waiting = append(waiting, handles[id].flow+" ("+id+")")
	}
	return page.Tool{
		ID: page.ResumeAction, Label: page.ResumeAction + " (" + string(risk) + ")", Kind: risk, Available: true,
		Desc:        "Continue a failed flow from the step where it stopped. Waiting, newest first: " + strings.Join(waiting, ", "),
		InputSchema: page.Schema([]page.Param{param}),
	}, len(newest) > 0
}
