package templates

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Editor is the editor after an edit. The script swaps it in whole.
type Editor struct {
	Flow     flows.Flow
	Problems flows.Problems
	Form     Part
	YAML     string
	Marks    []Mark
	// Draft and Saved are what the browser sends back with its next edit.
	Draft, Saved string
	// Stored is the flow's id once it has been saved, and Unsaved is whether it has changed since.
	Stored  string
	Unsaved bool
	// Refusal says why the last request was not carried out.
	Refusal  Form
	Conflict *Conflict
	// Next is a path to leave for.
	Next string
}

// Mark is a problem at a place in YAML. Lines and columns count from 1, and line 0 is the whole text.
type Mark struct {
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
}

// Conflict is what to decide when someone else saved first.
type Conflict struct {
	By, ETag     string
	Theirs, Mine Diff
	Clashes      []Clash
}

// Clash is a value that two people changed differently. Its sides are JSON, or empty if removed.
type Clash struct{ Path, Mine, Theirs string }

// Shape is what a part of the editor's form is.
type Shape int

// The shapes.
const (
	Group  Shape = iota
	Leaf         // one field
	List         // of the Parts
	Absent       // an optional group that can be added
	Onward       // the edges from a node; the Field's options are the other nodes
)

// Part is a piece of the editor's form, for the value at Path.
type Part struct {
	Shape             Shape
	Path, Label, Hint string
	Optional          bool
	Field             Field
	// More is folded away unless Open is set or it has a problem.
	Parts, More []Part
	Open        bool
	// Noun names a list's item, and Tools are the actions that a list of steps offers.
	Noun  string
	Tools []page.Tool
}

func (p Part) unfolded(problems flows.Problems) bool {
	return p.Open || slices.ContainsFunc(p.More, func(more Part) bool { return Form{Problems: problems}.problem(more.Path) != "" })
}

// ownProblems are those that no field inside the part shows.
func (p Part) ownProblems(problems flows.Problems) (own flows.Problems) {
	for _, problem := range problems {
		if problem.Path == p.Path {
			own = append(own, problem)
		}
	}
	return own
}

func (e Editor) isWorkflow() bool { return e.Flow.Definition.Kind == flows.KindWorkflow }

func (e Editor) address(ctx context.Context) string {
	if e.Stored == "" {
		return ""
	}
	return string(href(ctx, "/flows/"+e.Stored+"/edit"))
}

// canvas is the workflow's picture, with each problem on its node or edge.
func (e Editor) canvas() Picture {
	p, all := PictureOf(&e.Flow.Definition), Form{Problems: e.Problems}
	for i := range p.Boxes {
		p.Boxes[i].Problem = all.problem(indexed("definition.nodes", i))
	}
	for i := range p.Arrows {
		p.Arrows[i].Problem = all.problem(indexed("definition.edges", i))
	}
	return p
}

func indexed(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

// holder is the path of the node or edge that a problem is in, or "" for the rest of the flow.
func holder(path string) string { return holderPath.FindString(path) }

var holderPath = regexp.MustCompile(`^definition\.(nodes|edges)\[\d+\]`)

// where names a problem's place as the person sees it.
func (e Editor) where(path string) string {
	for i, node := range e.Flow.Definition.Nodes {
		if rest, ok := strings.CutPrefix(path, indexed("definition.nodes", i)); ok {
			return node.ID + rest
		}
	}
	for i, edge := range e.Flow.Definition.Edges {
		if holder(path) == indexed("definition.edges", i) {
			return edge.From + " → " + edge.To
		}
	}
	return strings.TrimPrefix(path, "definition.")
}

// nodeTypes are the palette of the canvas.
var nodeTypes = []struct {
	name         flows.NodeType
	label, about string
}{
	{flows.NodeAgent, "Agent", "Give a task to an agent"},
	{flows.NodePage, "Page", "Run an action or flow in the user's tab"},
	{flows.NodeTool, "Tool", "Call a registered tool"},
	{flows.NodeHuman, "Human", "Ask a person, and wait for the answer"},
	{flows.NodeTransform, "Transform", "Compute a value"},
	{flows.NodeFlow, "Flow", "Run another flow"},
	{flows.NodeForEach, "For each", "Run a flow for each item of a list"},
	{flows.NodeWait, "Wait", "Pause for a while, or until a time"},
	{flows.NodeFail, "Fail", "End the run with an error"},
}

const (
	iconPlus  = "M8 3.5v9M3.5 8h9"
	iconRaise = "M8 12.5v-9M4.25 7.25 8 3.5l3.75 3.75"
	iconUndo  = "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H7"
	iconRedo  = "M10.5 3l3 3-3 3M13.5 6h-7a3.5 3.5 0 0 0 0 7H9"
)
