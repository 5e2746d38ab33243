package untrusted_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// Following every path through these choices would take 2^60 steps.
func TestAChoiceIsAPagesOnlyIfItsOptionsAre(t *testing.T) {
	for first, want := range map[string]bool{"Yes": false, "${nodes.read.output.data}": true} {
		nodes := []flows.Node{{ID: "read", Type: flows.NodePage}}
		option := first
		for i := range 60 {
			nodes = append(nodes, flows.Node{ID: fmt.Sprint("n", i), Type: flows.NodeHuman, Options: json.RawMessage(`["` + option + `","Not ` + option + `"]`)})
			option = fmt.Sprintf("${nodes.n%d.output.value}", i)
		}
		each := &flows.Node{Type: flows.NodeForEach, Items: json.RawMessage(`["` + option + `"]`)}
		if got := untrusted.NewTrace(nil, &flows.Definition{Nodes: nodes}, nil, nil).TaintsItems(each); got != want {
			t.Errorf("choices that began with %s: marked is %t", first, got)
		}
	}
}
