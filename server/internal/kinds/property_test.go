package kinds

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// Whatever the graph, the order of the answers and the restarts between them, a node
// runs once if an edge into it fired and never otherwise, after all that lead to it.
func TestRandomGraphsRunExactlyTheNodesThatTheirEdgesReach(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			g := randomGraph(random)
			b := newBench(t)
			id := b.start(`1`, g.definition, single(`"type": "human", "inputType": "text", "prompt": "inner"`))
			for b.Settle(id).Status == runs.WaitingForInput {
				inputs := b.Inputs(id)
				random.Shuffle(len(inputs), func(i, j int) { inputs[i], inputs[j] = inputs[j], inputs[i] })
				for _, input := range inputs[:1+random.IntN(len(inputs))] {
					b.Answer(id, input.ID, `"x"`)
				}
				if random.IntN(3) == 0 {
					b.Restart()
				}
			}
			run := b.Get(id)
			ended := map[string]int64{}
			var ran []string
			for _, event := range b.Events(id) {
				if strings.Contains(event.Step, "/") {
					continue
				} else if event.Type == runs.StepCompleted || event.Type == runs.StepFailed {
					ended[event.Step] = event.ID
				} else if event.Type == runs.StepStarted {
					ran = append(ran, event.Step)
					for _, before := range g.into[event.Step] {
						if slices.Contains(g.reached, before) && ended[before] == 0 {
							t.Errorf("%s started before %s had ended", event.Step, before)
						}
					}
				}
			}
			if slices.Sort(ran); run.Status != runs.Succeeded || !slices.Equal(ran, g.reached) {
				t.Errorf("the run is %s (%v) after %v, want %v\n%s", run.Status, run.Error, ran, g.reached, g.definition)
			}
		})
	}
}

type generated struct {
	definition string
	reached    []string // in order
	into       map[string][]string
}

func randomGraph(random *rand.Rand) generated {
	const fails = `"type": "fail", "message": "no"`
	bodies := []string{
		`"type": "tool", "tool": "echo"`, `"type": "transform", "value": 1`, `"type": "wait", "duration": "2ms"`, fails,
		`"type": "human", "inputType": "text", "prompt": "outer"`, `"type": "flow", "flow": {"flowId": "f1"}`,
	}
	g := generated{into: map[string][]string{}}
	size := 4 + random.IntN(12)
	name := func(i int) string { return string(rune('a' + i)) }
	reached := map[int]bool{0: true}
	var nodes, edges []string
	for from := range size {
		body := bodies[random.IntN(len(bodies))]
		if from == size-1 {
			body = bodies[0]
		}
		nodes = append(nodes, fmt.Sprintf(`{"id": %q, %s}`, name(from), body))
		if reached[from] {
			g.reached = append(g.reached, name(from))
		}
		for to := from + 1; to < size; to++ {
			holds, onFailure := random.IntN(4) > 0, random.IntN(5) == 0
			if to == size-1 && body == fails {
				holds, onFailure = true, true // every failure is handled
			} else if to > from+1 && random.IntN(3) > 0 {
				continue
			}
			on := map[bool]string{false: "success", true: "failure"}[onFailure]
			edges = append(edges, fmt.Sprintf(`{"from": %q, "to": %q, "when": "%t", "on": %q}`, name(from), name(to), holds, on))
			g.into[name(to)] = append(g.into[name(to)], name(from))
			reached[to] = reached[to] || reached[from] && holds && onFailure == (body == fails)
		}
	}
	g.definition = workflow(strings.Join(nodes, ","), strings.Join(edges, ","))
	return g
}
