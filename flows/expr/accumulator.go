package expr

import (
	"math"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// An accumulator is the list that map or filter is building. It keeps count of its
// size, which the memory limit would otherwise measure again after every item.
type accumulator struct {
	traits.MutableLister
	size uint64
}

// accumulate appends items to list in place.
func accumulate(list traits.MutableLister, items ref.Val) ref.Val {
	a, ok := list.(*accumulator)
	if !ok {
		a = &accumulator{list, uint64(sizes.AggregateSize(list))}
	}
	if result := a.Add(items); types.IsError(result) {
		return result
	}
	a.size += uint64(sizes.AggregateSize(items)) - 1 // the list around the items does not stay
	return a
}

// AggregateSize implements types.AggregateSizeVisitor.
func (a *accumulator) AggregateSize(types.AggregateSizer) uint32 {
	return uint32(min(a.size, math.MaxUint32))
}
