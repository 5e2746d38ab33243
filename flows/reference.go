package flows

import (
	"strconv"
	"strings"
)

// TargetKind tells an agent from a flow.
type TargetKind string

// The kinds of target.
const (
	TargetAgent TargetKind = "agent"
	TargetFlow  TargetKind = "flow"
)

// Target names an agent or a flow. Without a Generation or Version it means
// the newest generation or the active version.
type Target struct {
	Kind       TargetKind `json:"kind" variant:"true" required:"true" enum:"agent,flow"`
	ID         string     `json:"id" required:"true" format:"name"`
	Version    string     `json:"version,omitempty" for:"flow" format:"semver" doc:"The active version by default."`
	Generation int        `json:"generation,omitempty" for:"agent" minimum:"1" maximum:"1000000000" doc:"The newest generation by default."`
}

// AgentTarget is the newest generation of the named agent.
func AgentTarget(name string) Target { return Target{Kind: TargetAgent, ID: name} }

// FlowRef is the flow that a target of kind flow names.
func (t Target) FlowRef() FlowRef { return FlowRef{FlowID: t.ID, Version: t.Version} }

// Key is "id", "id@version" or "id@generation".
func (t Target) Key() string {
	if t.Generation > 0 {
		return t.ID + "@" + strconv.Itoa(t.Generation)
	}
	return t.FlowRef().String()
}

// FlowRef names one version of a flow, or its active version.
type FlowRef struct {
	FlowID  string `json:"flowId" required:"true" format:"name"`
	Version string `json:"version,omitempty" format:"semver" doc:"The active version by default."`
}

// String is "id" or "id@version".
func (r FlowRef) String() string {
	if r.Version == "" {
		return r.FlowID
	}
	return r.FlowID + "@" + r.Version
}

// Target is the same flow as a Target.
func (r FlowRef) Target() Target { return Target{Kind: TargetFlow, ID: r.FlowID, Version: r.Version} }

// FlowTool reads an agent's tool of the form "flow:ID" or "flow:ID@VERSION".
func FlowTool(tool string) (FlowRef, bool) {
	rest, ok := strings.CutPrefix(tool, "flow:")
	id, version, _ := strings.Cut(rest, "@")
	return FlowRef{FlowID: id, Version: version}, ok
}

// Use is a reference to an agent or a flow, with the path where it stands.
type Use struct {
	Path   string
	Target Target
}

// Uses lists the agents and flows that the definition names directly.
func (d *Definition) Uses() []Use {
	var uses []Use
	add := func(path string, t Target) {
		if t.ID != "" {
			uses = append(uses, Use{path, t})
		}
	}
	if d.Target != nil {
		add("target", *d.Target)
	}
	for i, dest := range d.Destinations {
		add(index("destinations", i)+".target", dest.Target)
	}
	if d.Fallback != nil {
		add("fallback", *d.Fallback)
	}
	for i := range d.Nodes {
		if n := &d.Nodes[i]; n.Flow != nil {
			add(index("nodes", i)+".flow", n.Flow.Target())
		} else if n.Agent != "" {
			add(index("nodes", i)+".agent", AgentTarget(n.Agent))
		}
	}
	for i, name := range d.Participants {
		add(index("participants", i), AgentTarget(name))
	}
	if p := d.Pattern; p != nil {
		add("pattern.aggregator", AgentTarget(p.Aggregator))
		add("pattern.selector", AgentTarget(p.Selector))
		add("pattern.manager", AgentTarget(p.Manager))
	}
	for i, ref := range d.Flows {
		add(index("flows", i), ref.Target())
	}
	return uses
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// PageTool reports whether an agent's tool is "page" or of the form "page:ACTION".
func PageTool(tool string) bool { return tool == "page" || strings.HasPrefix(tool, "page:") }
