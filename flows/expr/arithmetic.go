package expr

import (
	"math"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/env"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/stdlib"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// JSON has one type of number: a price may arrive as 5 or as 5.5. So these
// operators mix integers with doubles, and division never truncates.
var arithmetic = map[string]functions.BinaryOp{
	operators.Add:      add,
	operators.Subtract: operator(traits.Subtractor.Subtract),
	operators.Multiply: operator(traits.Multiplier.Multiply),
	operators.Divide:   divide,
	operators.Modulo:   modulo,
}

// standardLibrary is CEL's own, with the arithmetic above.
func standardLibrary() []cel.EnvOption {
	subset := env.NewLibrarySubset()
	var replacements []cel.EnvOption
	for _, function := range stdlib.Functions() {
		name := function.Name()
		if arithmetic[name] == nil {
			continue
		}
		subset.AddExcludedFunctions(env.NewFunction(name))
		options := []cel.FunctionOpt{
			cel.SingletonBinaryBinding(arithmetic[name]),
			cel.Overload(name+"int_double", []*cel.Type{cel.IntType, cel.DoubleType}, cel.DoubleType),
			cel.Overload(name+"double_int", []*cel.Type{cel.DoubleType, cel.IntType}, cel.DoubleType),
		}
		for _, o := range function.OverloadDecls() {
			result := o.ResultType()
			if o.ID() == overloads.DivideInt64 {
				result = cel.DynType
			}
			options = append(options, cel.Overload(o.ID(), o.ArgTypes(), result))
		}
		replacements = append(replacements, cel.Function(name, options...))
	}
	return append([]cel.EnvOption{cel.StdLib(cel.StdLibSubset(subset))}, replacements...)
}

func operator[T any](apply func(T, ref.Val) ref.Val) functions.BinaryOp {
	return func(a, b ref.Val) ref.Val {
		a, b = widen(a, b), widen(b, a)
		result := types.NoSuchOverloadErr()
		if left, ok := a.(T); ok {
			result = apply(left, b)
		}
		if err, failed := result.(*types.Err); failed && strings.HasPrefix(err.Error(), "no such overload") {
			return types.NewErr("cannot combine %s with %s; convert one with string(), int() or double()", a.Type().TypeName(), b.Type().TypeName())
		}
		return result
	}
}

// widen makes v a double if it is an integer and the other operand is a double.
func widen(v, other ref.Val) ref.Val {
	if n, ok := v.(types.Int); ok && other.Type() == types.DoubleType {
		return types.Double(n)
	}
	return v
}

func add(a, b ref.Val) ref.Val {
	if list, building := a.(traits.MutableLister); building {
		return accumulate(list, b)
	}
	left, _ := a.(types.String)
	right, _ := b.(types.String)
	if len(left)+len(right) > MaxResultBytes {
		return types.WrapErr(errTooLarge)
	}
	return operator(traits.Adder.Add)(a, b)
}

func divide(a, b ref.Val) ref.Val {
	if b.Equal(types.IntZero) == types.True {
		return types.NewErr("division by zero")
	}
	x, wholeA := a.(types.Int)
	y, wholeB := b.(types.Int)
	if wholeA && wholeB && x%y != 0 {
		a = types.Double(x)
	}
	return operator(traits.Divider.Divide)(a, b)
}

func modulo(a, b ref.Val) ref.Val {
	x, doubleA := widen(a, b).(types.Double)
	y, doubleB := widen(b, a).(types.Double)
	if doubleA && doubleB {
		return types.Double(math.Mod(float64(x), float64(y)))
	}
	return operator(traits.Modder.Modulo)(a, b)
}
