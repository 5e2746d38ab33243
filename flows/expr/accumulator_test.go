package expr

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	os.Exit(m.Run())
}

// measured is a value that counts how often the memory limit looks at it.
type measured struct {
	ref.Val
	times *int
}

func (m measured) AggregateSize(types.AggregateSizer) uint32 {
	*m.times++
	return 1
}

func TestBuildingAListOrAMapMeasuresEachItemAFewTimes(t *testing.T) {
	const n = 1000
	for _, source := range []string{"input.map(x, x)", "input.filter(x, true)", "input.transformList(i, x, x)",
		"input.transformMap(i, x, x)", "input.transformMapEntry(i, x, {string(i): x})"} {
		times, items := 0, make([]ref.Val, n)
		for i := range items {
			items[i] = measured{types.Int(i), &times}
		}
		whole, err := Bool(fmt.Sprintf("size(%s) == %d", source, n), Vars{"input": types.NewRefValList(types.DefaultTypeAdapter, items)})
		if !whole || err != nil || times < n || times > 10*n {
			t.Errorf("%s gave %t, %v, and measured %d items %d times", source, whole, err, n, times)
		}
	}
}

func BenchmarkMap(b *testing.B) {
	for _, n := range []int{5000, 20_000} {
		input, _ := Decode([]byte("[" + strings.Repeat(`{"total":2.5},`, n-1) + `{"total":9}]`))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := Text(`${input.filter(o, o.total > 2).map(o, o.total * 2).size()}`, Vars{"input": input}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
