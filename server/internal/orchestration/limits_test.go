package orchestration_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestSemanticRoutingComparesTheStartOfItsInput(t *testing.T) {
	t.Parallel()
	lab := desks(t, "openai")
	var compared atomic.Int64
	lab.Provider.Embed = func(text string) []float64 {
		compared.Add(int64(strings.Count(text, "é")))
		return []float64{1}
	}
	lab.Flow("near", routing("semantic", `,"description":"About money"`, "", ""))
	limittest.Keeps(t, "Agents: Input that semantic routing compares", func(n int) int {
		lab.Run("near", limittest.Letters(n)).Has("output", `"billed"`)
		return int(compared.Swap(0))
	})
}
