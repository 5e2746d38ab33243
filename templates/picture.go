package templates

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Picture is a flow as boxes and arrows, which the browser lays out.
type Picture struct {
	Boxes  []Box   `json:"boxes"`
	Arrows []Arrow `json:"arrows"`
}

// Box is a node, an agent, a child flow or a step.
type Box struct {
	// ID is a node's id, an agent's name, a child's or step's number from 1, or a word in brackets.
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Detail   string          `json:"detail"`
	Position *flows.Position `json:"position,omitempty"`
	First    bool            `json:"first,omitempty"`
	Tone     tone            `json:"tone,omitempty"`
	Problem  string          `json:"problem,omitempty"`
}

// Arrow joins two boxes.
type Arrow struct {
	From    string `json:"from"`
	To      string `json:"to"`
	Label   string `json:"label,omitempty"`
	Dashed  bool   `json:"dashed,omitempty"`
	Problem string `json:"problem,omitempty"`
}

const (
	boxInput  = "(input)"
	boxOutput = "(output)"
	boxChat   = "(chat)"
)

// PictureOf draws any definition, also one that is not valid. A workflow's boxes
// and arrows are its nodes and edges, in their order.
func PictureOf(d *flows.Definition) Picture {
	p := Picture{Boxes: []Box{}, Arrows: []Arrow{}}
	switch d.Kind {
	case flows.KindWorkflow:
		p.workflow(d)
	case flows.KindOrchestration:
		p.orchestration(d.Participants, cmp.Or(d.Pattern, &flows.Pattern{}))
	case flows.KindDirect:
		p.chain(p.start(), p.target(cmp.Or(d.Target, &flows.Target{})), p.end())
	case flows.KindRouting:
		p.routing(d)
	case flows.KindComposite:
		p.composite(d)
	case flows.KindPage:
		steps := make([]string, len(d.Steps))
		for i, step := range d.Steps {
			steps[i] = p.box(fmt.Sprint(i+1), step.Action, cmp.Or(step.Desc, fmt.Sprint("step ", i+1)))
		}
		p.chain(steps...)
	}
	return p
}

func (p *Picture) box(id, title, detail string) string {
	if !slices.ContainsFunc(p.Boxes, func(b Box) bool { return b.ID == id }) {
		p.Boxes = append(p.Boxes, Box{ID: id, Title: cmp.Or(title, "?"), Detail: detail, First: len(p.Boxes) == 0})
	}
	return id
}

func (p *Picture) start() string { return p.box(boxInput, "input", "the run starts") }
func (p *Picture) end() string   { return p.box(boxOutput, "output", "the run ends") }

func (p *Picture) target(t *flows.Target) string { return p.box(t.ID, t.Key(), string(t.Kind)) }

func (p *Picture) chain(ids ...string) {
	for i := 1; i < len(ids); i++ {
		p.Arrows = append(p.Arrows, Arrow{From: ids[i-1], To: ids[i]})
	}
}

func (p *Picture) workflow(d *flows.Definition) {
	for _, n := range d.Nodes {
		subject := cmp.Or(n.Description, n.Agent, cmp.Or(n.Flow, &flows.FlowRef{}).String(), n.Action, n.Tool, n.Prompt, n.Message, n.Until)
		if n.Duration != 0 {
			subject = cmp.Or(subject, n.Duration.String())
		}
		detail := strings.TrimSuffix(string(n.Type)+" · "+page.Clip(subject, 200), " · ")
		p.Boxes = append(p.Boxes, Box{ID: n.ID, Title: n.ID, Detail: detail, Position: n.Position, First: n.ID == d.Entry})
	}
	for _, e := range d.Edges {
		arrow := Arrow{From: e.From, To: e.To, Label: e.When, Dashed: e.On == flows.OnFailure}
		if arrow.Dashed {
			arrow.Label = strings.TrimSuffix("on failure, "+e.When, ", ")
		}
		p.Arrows = append(p.Arrows, arrow)
	}
}

func (p *Picture) orchestration(participants []string, pattern *flows.Pattern) {
	p.start()
	for _, name := range participants {
		p.box(name, name, "agent")
	}
	around := func(hub string) {
		p.chain(boxInput, hub)
		for _, name := range participants {
			p.chain(hub, name, hub)
		}
	}
	switch pattern.Strategy {
	case flows.Sequential:
		p.chain(slices.Concat([]string{boxInput}, participants, []string{p.end()})...)
	case flows.Concurrent:
		last := p.end()
		if pattern.Aggregator != "" {
			last = p.box(pattern.Aggregator, pattern.Aggregator, "merges the results")
			p.chain(last, boxOutput)
		}
		for _, name := range participants {
			p.chain(boxInput, name, last)
		}
	case flows.Handoff:
		p.chain(boxInput, pattern.InitialParticipant)
		for _, route := range pattern.Handoffs {
			p.Arrows = append(p.Arrows, Arrow{From: route.From, To: route.To, Label: route.Description})
		}
	case flows.GroupChat:
		around(p.box(cmp.Or(pattern.Selector, boxChat), cmp.Or(pattern.Selector, "round robin"), "picks each speaker"))
	case flows.Magentic:
		around(p.box(pattern.Manager, pattern.Manager, "plans and assigns"))
	}
}

func (p *Picture) routing(d *flows.Definition) {
	p.box(boxInput, "input", "routed by "+string(d.Strategy))
	for _, to := range d.Destinations {
		label := cmp.Or(to.When, strings.Join(to.Capabilities, ", "), to.Description)
		p.Arrows = append(p.Arrows, Arrow{From: boxInput, To: p.target(&to.Target), Label: label})
	}
	if d.Fallback != nil {
		p.Arrows = append(p.Arrows, Arrow{From: boxInput, To: p.target(d.Fallback), Label: "otherwise", Dashed: true})
	}
}

func (p *Picture) composite(d *flows.Definition) {
	last := p.start()
	for i, ref := range d.Flows {
		child := p.box(fmt.Sprint(i+1), ref.String(), "flow")
		if d.Mode == flows.ModeConcurrent {
			p.chain(boxInput, child, p.end())
		} else {
			p.chain(last, child)
			last = child
		}
	}
	if last != boxInput {
		p.chain(last, p.end())
	}
}

func (p Picture) painted(tones map[string]tone) Picture {
	p.Boxes = slices.Clone(p.Boxes)
	for i, box := range p.Boxes {
		p.Boxes[i].Tone = tones[box.ID]
	}
	return p
}
