package templates

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
)

// DraftVersion stands for the draft where a version is named.
const DraftVersion = "draft"

// FlowSummary is a flow with the state of its publication.
type FlowSummary struct {
	flows.Flow
	ETag, ActiveVersion string
	// Changed is set while the draft differs from the active version.
	Changed, System bool
	UpdatedAt       time.Time
	UpdatedBy       string
}

func (f FlowSummary) path() string { return "/flows/" + f.Name }

// FlowList is one page of flows.
type FlowList struct {
	Search, Kind string
	System       bool
	Flows        []FlowSummary
	// After is the cursor of this page, and Next that of the one after.
	After, Next string
}

func (l FlowList) query() []string {
	query := []string{"search", l.Search, "kind", l.Kind}
	if l.System {
		return append(query, "system", "true")
	}
	return query
}

// FlowDetails shows the draft of a flow, or one of its versions.
type FlowDetails struct {
	FlowSummary
	// Shown is the version whose definition FlowSummary holds.
	Shown, YAML string
	// Versions are the highest first.
	Versions []FlowRelease
	Runs     []Run
	Refusal  Form
}

// FlowRelease is a published version.
type FlowRelease struct {
	Version, By string
	At          time.Time
}

// previous is the version below the one at i, or "" for the lowest.
func (d FlowDetails) previous(i int) string {
	if i+1 < len(d.Versions) {
		return d.Versions[i+1].Version
	}
	return ""
}

// activation words the making active of the version at i.
func (d FlowDetails) activation(i int) string {
	for _, higher := range d.Versions[:i] {
		if higher.Version == d.ActiveVersion {
			return "Roll back"
		}
	}
	return "Activate"
}

// FlowComparison is the difference between two versions of a flow.
type FlowComparison struct {
	Name, From, To string
	Versions       []string
	Diff           Diff
}

// FlowLaunch is the form that starts a run.
type FlowLaunch struct {
	flows.Flow
	Version string
	Input   SchemaForm
	// Subject holds the fields that say whom the run works for.
	Subject []Field
	// Key makes a second post of the same form start nothing.
	Key string
}

// Recording is the form that turns receipts into a flow.
type Recording struct {
	App      string
	Receipts []Receipt
	Values   []RecordedValue
	// Skipped counts the failed receipts among those chosen.
	Skipped int
}

// RecordedValue is a value that receipts used.
type RecordedValue struct {
	Value any
	// Param is the name suggested for it.
	Param string
	Uses  []ValueUse
	// Partial is set when the receipt has it redacted or clipped.
	Partial bool
}

// ValueUse is an argument of a step or, without one, the row that the step acts on.
type ValueUse struct {
	Step             int
	Action, Argument string
}

func (v RecordedValue) field(i int) Field {
	uses := make([]string, len(v.Uses))
	for j, use := range v.Uses {
		uses[j] = cmp.Or(use.Argument, "the row") + " of " + use.Action
	}
	return Field{
		Name: indexed("params", i), Label: page.Clip(jsonText(v.Value, ""), 120), Hint: "Used as " + strings.Join(uses, ", ") + ".",
		Default: v.Param, Placeholder: "Always this value", Required: v.Partial,
	}
}

// flowKinds describes each kind to someone who is choosing one.
var flowKinds = []struct {
	kind         flows.Kind
	label, about string
}{
	{flows.KindWorkflow, "Workflow", "A graph of agents, tools, page steps and people, with branches."},
	{flows.KindOrchestration, "Orchestration", "Several agents on one task: in turn, at once, by handoff, in a chat or under a manager."},
	{flows.KindPage, "Page flow", "Fixed steps that run in the user's tab, from the actions that your app declares."},
	{flows.KindDirect, "Direct", "One agent does the work."},
	{flows.KindRouting, "Routing", "Sends each input to one agent or flow, by rules, meaning or a model."},
	{flows.KindComposite, "Composite", "Other flows, one after another or all at once."},
}

func kindOptions() []Option {
	options := []Option{{"", "Any"}}
	for _, k := range flowKinds {
		options = append(options, Option{string(k.kind), k.label})
	}
	return options
}

func usedTargets(d *flows.Definition) (targets []flows.Target) {
	for _, use := range d.Uses() {
		if !slices.Contains(targets, use.Target) {
			targets = append(targets, use.Target)
		}
	}
	return targets
}
