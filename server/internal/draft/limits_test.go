package draft

import (
	"slices"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/templates"
)

func TestANodesFormListsOnlySoManyEdges(t *testing.T) {
	limittest.Keeps(t, "Console: Edges listed in a node's form", func(n int) int {
		d := open(`{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}],"edges":[` + limittest.List(n, `{"from":"a","to":"n#"}`) + `]}`)
		apply(t, d, "select", "definition.nodes[0]", "")
		parts := partsOf(d.Form())
		return len(parts[slices.IndexFunc(parts, func(p templates.Part) bool { return p.Shape == templates.Onward })].Parts)
	})
}
