package engine

import (
	"iter"
	"strconv"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A run is the tree of steps of one call. It outlives its operation when that
// fails with a handle, or when the document goes away.
type run struct {
	runID string
	// root stands for the call itself.
	root  *step
	marks marks
	// withheld names the root's arguments that were not stored, being secret.
	withheld []string
	// size counts the steps in the tree.
	size int
	// private is set once anything with retain: false is to take part.
	private bool
	// secretAt is when it was first given a secret, or 0.
	secretAt float64
	// touched is set once this operation has begun a step.
	touched bool
	// departed is the action that navigated, as the last document declared it.
	departed *declaration
	journal  journal
}

func newRun(id, action string, args map[string]any) *run {
	root := &step{Step: page.Step{Action: action, Args: args}, state: fresh()}
	return &run{runID: id, root: root, marks: newMarks()}
}

// A step is a node of a run. Its page.Step has its slots filled.
type step struct {
	page.Step
	state
	parent *step
	// path is "" for the root, and "2.1" for the first step of its second step.
	path  string
	index int
	// flow and children are set once the step is known to name a flow.
	flow     *declaration
	children []*step
}

// The state of a step is what the journal keeps of it.
type state struct {
	Status    page.Status `json:"status"`
	Effect    page.Effect `json:"effect"`
	Ms        float64     `json:"ms,omitempty"`
	Note      string      `json:"note,omitempty"`
	Unsettled bool        `json:"unsettled,omitempty"`
	Kind      page.Risk   `json:"kind,omitempty"`
	Consent   *consent    `json:"consent,omitempty"`
	// Row is the action's whole id, where the step gave the record as an argument.
	Row string `json:"row,omitempty"`
	// Record is the one that a flow showed when it began.
	Record string `json:"record,omitempty"`
}

func fresh() state { return state{Status: page.Pending, Effect: page.NoEffect} }

func (s *step) finished() bool { return s.Status == page.Done || s.Status == page.Skipped }

// expand gives the step the flow's steps as its children.
func (r *run) expand(s *step, flow *declaration) {
	s.flow, s.children = flow, make([]*step, len(flow.Steps))
	for i := range s.children {
		path := strconv.Itoa(i + 1)
		if s.parent != nil {
			path = s.path + "." + path
		}
		s.children[i] = &step{parent: s, path: path, index: i + 1, state: fresh()}
	}
	r.size += len(s.children)
	s.fill()
}

// fill fills the slots of everything below the step from its arguments.
func (s *step) fill() {
	for i, child := range s.children {
		child.Step = s.flow.Steps[i].Fill(s.Args)
		if child.Row != "" {
			child.Action = child.Row
			delete(child.Args, "record")
		}
		child.fill()
	}
}

// navigatesWithin reports whether a step below this one navigates.
func (s *step) navigatesWithin() bool {
	for below := range s.all() {
		if below != s && below.Navigates {
			return true
		}
	}
	return false
}

// all yields the step and everything below it, parents first.
func (s *step) all() iter.Seq[*step] {
	return func(yield func(*step) bool) { s.walk(yield) }
}

func (s *step) walk(yield func(*step) bool) bool {
	if !yield(s) {
		return false
	}
	for _, child := range s.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// current returns the innermost step that the run has come to.
func (s *step) current() *step {
	for _, child := range s.children {
		if !child.finished() {
			return child.current()
		}
	}
	return s
}

// next returns the following step of the same flow, or nil.
func (s *step) next() *step {
	if s.parent == nil || s.index == len(s.parent.children) {
		return nil
	}
	return s.parent.children[s.index]
}

// lastInDoubt returns the last step after this one that may have begun, which
// only a browser that died leaves behind. It is nil if there is none.
func (s *step) lastInDoubt() (last *step) {
	for s = s.next(); s != nil && s.Effect == page.Unknown; s = s.next() {
		last = s
	}
	return last
}

// top returns the step of the outermost flow that holds this one.
func (s *step) top() *step {
	for s.parent != nil && s.parent.parent != nil {
		s = s.parent
	}
	return s
}

// enclosing lists the ids of the flows around the step, innermost first.
func (s *step) enclosing() (ids []string) {
	for up := s.parent; up != nil; up = up.parent {
		ids = append(ids, up.Action)
	}
	return ids
}

// params returns the arguments of the flow that the step belongs to.
func (s *step) params() map[string]any {
	if s.parent == nil {
		return s.Args
	}
	return s.parent.Args
}
