package engine

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A history is a run as its journal has it.
type history struct {
	*run
	head
	// last is the newest entry.
	last entry
}

// replay rebuilds a run from its entries. It returns nil for a journal that has
// expired or that this release cannot read.
func replay(runID string, entries []bridge.Entry, now float64) *history {
	var h *history
	steps := map[string]*step{}
	for _, stored := range entries {
		var e entry
		if json.Unmarshal(stored.Value, &e) != nil || e.Parked && now > e.At+handleLife {
			return nil
		}
		if e.Head != nil && e.Head.Format <= journalFormat {
			h = &history{run: newRun(runID, e.Head.Action, e.Head.Args), head: *e.Head}
			h.withheld, steps[""] = e.Head.Withheld, h.root
		}
		if h == nil || !h.restore(e, steps) {
			return nil
		}
	}
	if h != nil {
		h.journal = journal{entries: len(entries), stale: true}
		h.root.fill()
		if ahead := steps[h.last.Ahead]; h.last.Ahead != "" && ahead != nil {
			for _, s := range ahead.parent.children[:ahead.index] {
				if s.Status == page.Pending {
					s.Effect = page.Unknown
				}
			}
		}
	}
	return h
}

func (h *history) restore(e entry, steps map[string]*step) bool {
	h.last, h.private, h.secretAt = e, e.Private, e.SecretAt
	for key, value := range e.Marks {
		h.marks.set(key, value)
	}
	if e.Departing != nil && len(e.Departing.IDs) == 1 {
		h.departed = define(*e.Departing).declare(e.Departing.IDs[0])
	}
	for _, stored := range e.Steps {
		s := steps[stored.Path]
		if s == nil {
			return false
		}
		s.state = stored.state
		if stored.Flow != nil && len(stored.Flow.IDs) == 1 {
			h.expand(s, define(*stored.Flow).declare(stored.Flow.IDs[0]))
			s.flow.hosted = stored.Hosted
			for _, child := range s.children {
				steps[child.path] = child
			}
		}
	}
	return true
}

// load returns the run's history, or nil if it has none.
func (o *operation) load(runID string) *history {
	return replay(runID, o.stored(bridge.Range{Prefix: o.owner.key("run/" + runID + "/")}), o.now)
}
