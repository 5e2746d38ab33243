package kinds

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func onSQLite(t *testing.T, hooks Hooks) *bench {
	return &bench{t: t, Harness: runstest.Open(t, storetest.Open(t, t.TempDir()), runs.Options{}, func(e *runs.Engine) { Register(e, hooks) })}
}

func TestAForEachTakesOnlySoManyItems(t *testing.T) {
	b := onSQLite(t, Hooks{})
	each := single(`"type": "forEach", "items": "${input}", "concurrency": 256, "flow": {"flowId": "f1"}`)
	limittest.Refuses(t, "Runs: Items of one forEach", "over the limit of 10000", func(n int) error {
		items := "[" + limittest.List(n, "#") + "]"
		run := b.Settle(b.start(items, each, single(`"type": "transform", "value": "${input}"`)))
		return cmp.Or(runstest.Err(run), limittest.ErrorIf(string(run.Output) != items, "the results are not those of the items"))
	})
}

func TestTheStepsUnderWayHoldOnlySoMuch(t *testing.T) {
	b := onSQLite(t, Hooks{Tool: func(r *runs.Run, _ string, _ json.RawMessage) (json.RawMessage, error) {
		_, err := r.Ask("leave", runs.Question{Type: flows.InputText})
		return nil, err
	}})
	const nodes = 64
	fan := workflow(`{"id": "a", "type": "transform", "value": 1}, `+limittest.List(nodes, `{"id": "n#", "type": "tool", "tool": "t", "args": "${input}"}`),
		limittest.List(nodes, `{"from": "a", "to": "n#"}`))
	limittest.RefusesNear(t, "Runs: Inputs of the steps under way", "over the limit of 64 MiB together", func(n int) error {
		if run := b.Settle(b.start(limittest.Pad(n/nodes, `"…"`), fan)); run.Status != runs.WaitingForInput {
			return runstest.Err(run)
		}
		return nil
	})
}

func TestAnInputCountsOnlyWhileItsStepIsUnderWay(t *testing.T) {
	b := onSQLite(t, Hooks{Tool: func(*runs.Run, string, json.RawMessage) (json.RawMessage, error) { return nil, nil }})
	edges := make([]string, 20)
	for i := range edges {
		edges[i] = fmt.Sprintf(`{"from": "n%d", "to": "n%d"}`, i, i+1)
	}
	chain := workflow(`{"id": "a", "type": "transform", "value": 1}, `+limittest.List(len(edges)+1, `{"id": "n#", "type": "tool", "tool": "t", "args": "${input}"}`),
		`{"from": "a", "to": "n0"}, `+strings.Join(edges, ", "))
	b.want(b.start(limittest.Pad(runs.MaxValueBytes, `"…"`), chain), "null")
}
