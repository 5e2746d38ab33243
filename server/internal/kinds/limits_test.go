package kinds

import (
	"cmp"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func TestAForEachTakesOnlySoManyItems(t *testing.T) {
	b := &bench{t: t, Harness: runstest.Open(t, storetest.Open(t, t.TempDir()), runs.Options{}, func(e *runs.Engine) { Register(e, Hooks{}) })}
	each := single(`"type": "forEach", "items": "${input}", "concurrency": 256, "flow": {"flowId": "f1"}`)
	limittest.Refuses(t, "Runs: Items of one forEach", "over the limit of 10000", func(n int) error {
		items := "[" + limittest.List(n, "#") + "]"
		run := b.Settle(b.start(items, each, single(`"type": "transform", "value": "${input}"`)))
		return cmp.Or(runstest.Err(run), limittest.ErrorIf(string(run.Output) != items, "the results are not those of the items"))
	})
}
