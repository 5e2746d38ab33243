package expr

import (
	"math"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// A tally is the size of a list or map that a comprehension is building. The memory
// limit would otherwise measure the whole of it again after every item.
type tally struct{ size uint64 }

func (t *tally) add(value ref.Val) { t.size += uint64(sizes.AggregateSize(value)) }

// AggregateSize implements types.AggregateSizeVisitor.
func (t *tally) AggregateSize(types.AggregateSizer) uint32 {
	return uint32(min(t.size, math.MaxUint32))
}

type listAccumulator struct {
	traits.MutableLister
	tally
}

// accumulate appends items to list in place.
func accumulate(list traits.MutableLister, items ref.Val) ref.Val {
	a, ok := list.(*listAccumulator)
	if !ok {
		a = &listAccumulator{MutableLister: list}
		a.add(list)
	}
	if result := a.Add(items); types.IsError(result) {
		return result
	}
	a.add(items)
	a.size-- // the list around the items does not stay
	return a
}

type mapAccumulator struct {
	traits.MutableMapper
	tally
}

// mapAccumulation redefines the step of transformMap and transformMapEntry.
func mapAccumulation() cel.EnvOption {
	key, value := cel.TypeParamType("K"), cel.TypeParamType("V")
	entries := cel.MapType(key, value)
	return cel.Function("cel.@mapInsert",
		cel.Overload("@mapInsert_map_key_value", []*cel.Type{entries, key, value}, entries,
			cel.FunctionBinding(func(args ...ref.Val) ref.Val { return insert(args[0].(traits.Mapper), args[1], args[2]) })),
		cel.Overload("@mapInsert_map_map", []*cel.Type{entries, entries}, entries, cel.BinaryBinding(insertAll)))
}

func insert(into traits.Mapper, key, value ref.Val) ref.Val {
	building, ok := into.(traits.MutableMapper)
	if !ok {
		return types.InsertMapKeyValue(into, key, value)
	}
	a, ok := building.(*mapAccumulator)
	if !ok {
		a = &mapAccumulator{MutableMapper: building}
		a.add(building)
	}
	if result := a.Insert(key, value); types.IsError(result) {
		return result
	}
	a.add(key)
	a.add(value)
	return a
}

func insertAll(into, from ref.Val) ref.Val {
	entries := from.(traits.Mapper)
	for it := entries.Iterator(); it.HasNext() == types.True && !types.IsError(into); {
		key := it.Next()
		into = insert(into.(traits.Mapper), key, entries.Get(key))
	}
	return into
}
