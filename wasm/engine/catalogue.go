package engine

import (
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// publishDelay gathers a burst of declarations into one announcement.
const publishDelay = 25.0

// publish tells the page and the server when the tools or the place have changed.
// It keeps out of the way of a quick flow, whose steps change them all the time.
func (t *task) publish() {
	revision, place := -1, t.world.place
	for {
		t.wait(never, func() bool { return revision != t.registry.revision || place != t.world.place })
		t.wait(t.now+publishDelay, func() bool { return false })
		t.wait(t.now+second, func() bool { return len(t.queue) == 0 })
		if revision != t.registry.revision {
			t.tell(bridge.Change, nil)
			t.learnPrimitives()
			t.sendCatalogue()
		}
		revision, place = t.registry.revision, t.world.place
		if now := t.place(); now != t.link.told.place {
			t.link.told.place = now
			t.send(wire.Message{Type: wire.Moved, Place: &now})
		}
	}
}

// learnPrimitives looks at the elements whose primitive decides what their tool takes.
func (t *task) learnPrimitives() {
	for _, name := range t.registry.names() {
		if t.registry.present(name) == nil || !t.link.connected {
			continue
		}
		if d := t.registry.sample(name); d.problems == nil && d.has("element") && d.lastSeen.Primitive == "" {
			t.probe(d, bridge.Aim{Action: d.id})
		}
	}
}

// sendCatalogue sends the catalogue, unless the server has it already.
func (e *Engine) sendCatalogue() {
	told := &e.link.told
	if !e.link.connected || told.revision == e.registry.revision {
		return
	}
	catalogue := e.catalogue()
	version := digest(encode(catalogue))
	if told.revision < 0 || version != told.catalogue {
		e.send(wire.Message{Type: wire.Catalogue, Catalogue: &catalogue})
	}
	told.revision, told.catalogue = e.registry.revision, version
}

func (e *Engine) catalogue() page.Catalogue {
	r := &e.registry
	catalogue := page.Catalogue{Tools: []page.Tool{}, Checks: r.checks}
	names := append(r.names(), page.SortedKeys(r.families)...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if d := r.sample(name); d.problems == nil && len(catalogue.Tools) < maxRemembered {
			tool := r.tool(d, paramsOf(d, d.lastSeen, d.Handoff), true)
			tool.Available = tool.Available && (r.present(name) != nil || d.hosted)
			catalogue.Tools = append(catalogue.Tools, tool)
		}
	}
	if tool, exists := e.resumeTool(); exists {
		catalogue.Tools = append(catalogue.Tools, tool)
	}
	return catalogue
}
