package engine

import (
	"cmp"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
)

// wantedRecords lists the records that a step's control may show, newest first:
// the rows that the run has opened, and the step's own. Any other is left over
// from before. It is empty if the run has opened none.
func (o *operation) wantedRecords(s *step) (wanted []string) {
	var opened []string
	for earlier := range o.root.all() {
		if _, record := page.SplitID(earlier.Action); earlier == s {
			break
		} else if record != "" && (earlier.Status == page.Done || earlier.flow != nil) {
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

func recordName(record string) string { return cmp.Or(record, "no record") }
