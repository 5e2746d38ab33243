package draft

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

const line = `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":0},{"id":"b","type":"transform","value":0},` +
	`{"id":"c","type":"transform","value":0}],"edges":[{"from":"a","to":"b"},{"from":"b","to":"c"}]}`

func TestEveryChangeSurvivesAMergeOrIsAClash(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		mine, theirs, wantClashes := open(line), open(line), 0
		var want []int
		for i := range 3 {
			path, m, th := item(nodes, i)+".value", random.IntN(3), random.IntN(3)
			apply(t, mine, "set", path, fmt.Sprint(m))
			apply(t, theirs, "set", path, fmt.Sprint(th))
			if m != 0 && th != 0 && m != th {
				wantClashes++
			}
			if m == 0 || th != 0 && i == 1 {
				m = th
			}
			want = append(want, m)
		}
		apply(t, mine, "node", "", "wait")
		apply(t, theirs, "node", "", "fail")
		apply(t, theirs, "raise", item(nodes, 1+random.IntN(3)), "")
		merged, clashes := Merge(open(line).JSON, mine.JSON, theirs.JSON, []string{"definition.nodes[b].value"})
		d := Draft{JSON: merged}
		if got := fmt.Sprint(d.nodeIDs(), d.get(nodes+".#.value").Array(), len(clashes)); got != fmt.Sprint([]string{"a", "b", "c", "wait", "fail"}, want, wantClashes) {
			t.Fatalf("%s\nand %s\ngave %s, %v", mine.JSON, theirs.JSON, merged, clashes)
		}
	}
}

func TestDeletingWhatAnotherChangedIsAClash(t *testing.T) {
	mine, theirs := open(line), open(line)
	apply(t, mine, "remove", "definition.nodes[2]", "")
	apply(t, mine, "place", "", `[{"x":1,"y":1}]`)
	apply(t, theirs, "set", "definition.nodes[2].value", "7")
	apply(t, theirs, "place", "", `[{"x":2,"y":2}]`)
	if _, clashes := Merge(open(line).JSON, mine.JSON, theirs.JSON, nil); len(clashes) != 1 || clashes[0].Path != "definition.nodes[c]" || clashes[0].Mine != "" {
		t.Errorf("the clashes are %v", clashes)
	}
}
