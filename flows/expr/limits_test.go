package expr_test

import (
	"cmp"
	"testing"

	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestLimitsOfAnEvaluation(t *testing.T) {
	// Looking for a value in a list costs one unit for each item.
	limittest.RefusesNear(t, "Expressions: Work of one evaluation", "does too much work", func(n int) error {
		_, err := expr.Bool("lists.range(100).all(i, !(1 in input + []))", vars(t, "["+limittest.List(n/100, "0")+"]"))
		return err
	})
	limittest.Refuses(t, "Expressions: Its result", "larger than 8 MiB", func(n int) error {
		text := limittest.Pad(n, `"…"`)
		got, err := expr.Value(quoted("${input}"), vars(t, text))
		return cmp.Or(err, limittest.ErrorIf(string(got) != text, "it is not whole"))
	})
}
