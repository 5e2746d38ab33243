package expr

import (
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// boundedText redefines the two functions whose result can be as large as
// the product of their arguments. CEL would charge for it only once it is made.
func boundedText() cel.EnvOption {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	replace := cel.Function("replace",
		cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text, cel.FunctionBinding(replaceText)),
		cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text, cel.FunctionBinding(replaceText)))
	join := cel.Function("join",
		cel.MemberOverload("list_join_string", []*cel.Type{texts, text}, text, cel.BinaryBinding(joinTexts)))
	return func(e *cel.Env) (*cel.Env, error) {
		e, err := replace(e)
		if err != nil {
			return nil, err
		}
		return join(e)
	}
}

func replaceText(args ...ref.Val) ref.Val {
	text, old, replacement := string(args[0].(types.String)), string(args[1].(types.String)), string(args[2].(types.String))
	n := strings.Count(text, old)
	if len(args) == 4 && args[3].(types.Int) >= 0 {
		n = min(n, int(args[3].(types.Int)))
	}
	if len(text)+n*(len(replacement)-len(old)) > MaxResultBytes {
		return types.WrapErr(errTooLarge)
	}
	return types.String(strings.Replace(text, old, replacement, n))
}

func joinTexts(list, separator ref.Val) ref.Val {
	var texts []string
	size := 0
	for it := list.(traits.Lister).Iterator(); it.HasNext() == types.True; {
		text, ok := it.Next().(types.String)
		if !ok {
			return types.NewErr("join needs a list of strings; convert its items with map(x, string(x))")
		}
		if size += len(text) + len(separator.(types.String)); size > MaxResultBytes {
			return types.WrapErr(errTooLarge)
		}
		texts = append(texts, string(text))
	}
	return types.String(strings.Join(texts, string(separator.(types.String))))
}
