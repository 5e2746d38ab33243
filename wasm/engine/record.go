package engine

import (
	"cmp"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// wantedRecords lists the records that a step's control may show, newest first:
// the rows that the run has opened, and the step's own. Any other is left over
// from before. It is empty if the run has opened none. A row that was skipped
// counts if its list also has the record that is shown.
func (o *operation) wantedRecords(s *step, shown string) (wanted []string) {
	var opened []string
	for earlier := range o.root.all() {
		if earlier == s {
			break
		}
		list, record := page.SplitID(earlier.Action)
		missed := earlier.Status == page.Skipped && o.registry.find(list+"@"+shown) != nil
		if record != "" && (earlier.Status == page.Done || earlier.flow != nil || missed) {
			opened = slices.DeleteFunc(opened, func(row string) bool { return o.replaces(earlier.Action, row) })
			opened = append(opened, earlier.Action)
		}
	}
	tool, own := page.SplitID(s.Action)
	for _, row := range opened {
		if name, record := page.SplitID(row); name != tool {
			wanted = append([]string{record}, wanted...)
		}
	}
	if own != "" && wanted != nil {
		wanted = append(wanted, own)
	}
	return wanted
}

// replaces reports whether using one row closes an earlier one. It does if both are
// of one list, unless it is a row inside the earlier one's editor, and says so with its record.
func (e *Engine) replaces(row, earlier string) bool {
	tool, _ := page.SplitID(row)
	earlierTool, record := page.SplitID(earlier)
	sibling := e.registry.find(tool + "@" + record)
	return tool == earlierTool || sibling != nil && !sibling.has("record")
}

// strayed fails if a flow around the step began with one record, and the page now
// shows another, which no step of the run names.
func (o *operation) strayed(s *step) *failure {
	for up := s.parent; up != nil; up = up.parent {
		d := o.registry.find(up.Action)
		if up.Record == "" || d == nil {
			continue
		}
		target, _ := o.probe(d, bridge.Aim{Action: d.id})
		if now := target.Record; now != nil && *now != "" && *now != up.Record && !o.namesRow(*now) {
			return fail(page.ActionUnavailable, "%s was meant for %s, and the page now shows %s", d.id, up.Record, *now).at(s)
		}
	}
	return nil
}

func (r *run) namesRow(record string) bool {
	for s := range r.root.all() {
		if _, own := page.SplitID(s.Action); own == record {
			return true
		}
	}
	return false
}

func recordName(record string) string { return cmp.Or(record, "no record") }
