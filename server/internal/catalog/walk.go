package catalog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// MaxPinned is the most flow versions and agent generations that one flow may reach.
const MaxPinned = 1000

// maxSuggestions is how many of a walk's missing names are compared with the known ones.
const maxSuggestions = 5

// purpose sets how much a walk demands.
type purpose int

const (
	// saving passes over what does not exist yet, and follows the draft of a flow
	// that has no active version.
	saving purpose = iota
	// publishing needs every reference to resolve.
	publishing
	// starting does too, but lets a flow reach an older version of itself. The others
	// refuse that, yet it can come about when a flow in between is changed.
	starting
)

// A walk follows the references from a flow or agent, visiting each target once. It
// gathers what a run pins, and finds recursion and nesting that is too deep.
type walk struct {
	db     store.Reader
	mode   purpose
	flows  map[string]*flows.Pinned
	agents map[string]*flows.Agent
	// chains holds, for each target visited, the longest chain of nested runs from it.
	chains map[flows.Target][]string
	// path leads to what is being visited: flows by id, and agents as "agent NAME".
	path []string
	// open holds the targets on the path.
	open      map[flows.Target]bool
	suggested int
}

// objection is what is wrong with a reference, as opposed to a failure of the store.
type objection struct{ error }

func newWalk(db store.Reader, mode purpose) *walk {
	return &walk{db: db, mode: mode, flows: map[string]*flows.Pinned{}, agents: map[string]*flows.Agent{},
		chains: map[flows.Target][]string{}, open: map[flows.Target]bool{}}
}

// from returns an Invalid error with a problem for each of root's references that is
// unsound, and otherwise, when starting, root's snapshot.
func (w *walk) from(root *flows.Pinned) (*flows.Snapshot, error) {
	w.path = []string{root.ID}
	problems, err := w.check(root.Definition.Uses())
	if err == nil {
		err = Invalid(problems.Under("definition"), "flow %q refers to what it cannot run", root.ID)
	}
	if err != nil || w.mode != starting {
		return nil, err
	}
	return flows.NewSnapshot(root, w.flows, w.agents), nil
}

// fromAgent checks the flows among an agent's tools.
func (w *walk) fromAgent(agent *flows.Agent) error {
	w.path = []string{"agent " + agent.Name}
	problems, err := w.check(agent.Uses())
	if err != nil {
		return err
	}
	return Invalid(problems, "agent %q refers to what it cannot run", agent.Name)
}

func (w *walk) check(uses []flows.Use) (problems flows.Problems, err error) {
	for _, use := range uses {
		chain, err := w.visit(use.Target)
		if _, ok := errors.AsType[objection](err); ok {
			problems.Add(use.Path, "%v", err)
		} else if err != nil {
			return nil, err
		} else if len(chain) >= flows.MaxNesting {
			problems.Add(use.Path, "would nest runs more than %d deep: %s -> %s", flows.MaxNesting, w.path[0], strings.Join(chain, " -> "))
		}
		if len(problems) == flows.MaxProblems {
			break
		}
	}
	return problems, nil
}

// visit pins a target and all below it, and returns the longest chain of runs that begins there.
func (w *walk) visit(target flows.Target) ([]string, error) {
	name := target.ID
	if target.Kind == flows.TargetAgent {
		name = "agent " + name
	}
	if w.open[target] || name == w.path[0] && w.mode != starting {
		return nil, objection{fmt.Errorf("is recursive: %s -> %s", strings.Join(w.path, " -> "), name)}
	}
	if chain, visited := w.chains[target]; visited {
		return chain, nil
	}
	uses, err := w.pin(target)
	if err != nil {
		return nil, err
	}
	w.path, w.open[target] = append(w.path, name), true
	defer func() { w.path, w.open[target] = w.path[:len(w.path)-1], false }()
	var longest []string
	for _, use := range uses {
		chain, err := w.visit(use.Target)
		if err != nil {
			return nil, err
		}
		if len(chain) > len(longest) {
			longest = chain
		}
	}
	if target.Kind == flows.TargetFlow { // an agent works inside its flow's run
		longest = append([]string{name}, longest[:min(len(longest), flows.MaxNesting)]...)
	}
	w.chains[target] = longest
	return longest, nil
}

// pin reads a target into the snapshot, and returns its own references.
func (w *walk) pin(target flows.Target) ([]flows.Use, error) {
	if len(w.flows)+len(w.agents) >= MaxPinned {
		return nil, objection{fmt.Errorf("would make the flow reach more than %d flows and agents", MaxPinned)}
	}
	uses, err := w.read(target)
	switch unresolved := fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict); {
	case !unresolved:
		return uses, err
	case w.mode == saving:
		return nil, nil
	case w.suggested < maxSuggestions:
		err, w.suggested = suggest(w.db, err), w.suggested+1
	}
	if len(w.path) > 1 {
		return nil, objection{fmt.Errorf("by way of %s: %w", strings.Join(w.path[1:], " -> "), err)}
	}
	return nil, objection{err}
}

func (w *walk) read(target flows.Target) ([]flows.Use, error) {
	if target.Kind == flows.TargetAgent {
		agent, err := readAgent(w.db, target.ID, target.Generation)
		w.agents[target.Key()] = &agent.Agent
		return agent.Uses(), err
	}
	version, err := readVersion(w.db, target.FlowRef())
	if w.mode == saving && fault.Is(err, fault.Conflict) {
		var draft FlowRecord
		draft, err = readFlow(w.db, target.ID)
		version.Definition = draft.Definition
	}
	w.flows[target.Key()] = version.pinned()
	return version.Definition.Uses(), err
}
