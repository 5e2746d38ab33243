package flows_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
)

// The verdict on random graphs is compared with their transitive closure.
func TestAWorkflowIsValidExactlyWhenAcyclicReachableAndReadingUpstream(t *testing.T) {
	random, verdicts := rand.New(rand.NewPCG(3, 7)), map[string]int{}
	for range 3000 {
		n := 2 + random.IntN(5)
		var leads [7][7]bool
		var edges []string
		for from := range n {
			for to := range n {
				if leads[from][to] = from < to && random.IntN(3) > 0 || random.IntN(30) == 0; leads[from][to] {
					edges = append(edges, edge(nodeID(from), nodeID(to)))
				}
			}
		}
		for via := range n {
			for from := range n {
				for to := range n {
					leads[from][to] = leads[from][to] || leads[from][via] && leads[via][to]
				}
			}
		}
		reader := 1 + random.IntN(n-1)
		read := random.IntN(reader)
		nodes, want := make([]string, n), ""
		if !leads[read][reader] {
			want = "not upstream"
		}
		for i := range n {
			if nodes[i] = transform(nodeID(i), "1"); leads[i][i] {
				want = "closes the cycle"
			} else if i > 0 && !leads[0][i] && want != "closes the cycle" {
				want = "cannot be reached"
			}
		}
		nodes[reader] = transform(nodeID(reader), "${nodes."+nodeID(read)+".output}")
		for _, items := range [][]string{nodes, edges} {
			random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		}
		text := workflow(strings.Join(nodes, ","), strings.Join(edges, ","))
		got := decode[flows.Definition](text)
		if verdicts[want]++; (want == "") != (got == nil) || got != nil && !strings.Contains(got[0].Message, want) {
			t.Fatalf("%s\ngives %v, want %q", text, got, want)
		}
	}
	if counts := []int{verdicts[""], verdicts["not upstream"], verdicts["closes the cycle"], verdicts["cannot be reached"]}; slices.Min(counts) < 20 {
		t.Errorf("some verdict is hardly tried: %v", verdicts)
	}
}
