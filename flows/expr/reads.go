package expr

import (
	"encoding/json"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"

	"github.com/stepwell-run/stepwell/flows/exact"
)

// Reads lists what the expression reads: each use of a variable, followed by
// the fields that are selected from it by name. nodes.a.output[0] gives
// ["nodes", "a", "output"].
func (e *Expression) Reads() [][]string {
	var reads [][]string
	root := ast.NavigateAST(e.ast.NativeRep())
	for _, ident := range ast.MatchDescendants(root, ast.KindMatcher(ast.IdentKind)) {
		name := ident.AsIdent()
		if slices.Contains(variables, name) && !isLoopVariable(ident) {
			reads = append(reads, append([]string{name}, selected(ident)...))
		}
	}
	return reads
}

// ValueReads is Reads for all the templates in a JSON value. It passes over those that are not valid.
func ValueReads(template json.RawMessage) (reads [][]string) {
	tree, _ := exact.Decode(template)
	_, _ = mapLeaves(tree, func(leaf any) (any, error) {
		text, _ := leaf.(string)
		sources, _, _ := Sources(text)
		for _, source := range sources {
			if e, err := Compile(source); err == nil {
				reads = append(reads, e.Reads()...)
			}
		}
		return leaf, nil
	})
	return reads
}

var variables = []string{"input", "nodes", "item", "index"}

// isLoopVariable tells the item of list.map(item, ...) from the variable item.
func isLoopVariable(ident ast.NavigableExpr) bool {
	for child := ident; ; {
		parent, ok := child.Parent()
		if !ok {
			return false
		}
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			declared := []string{loop.IterVar(), loop.IterVar2(), loop.AccuVar()}
			if child.ID() != loop.IterRange().ID() && child.ID() != loop.AccuInit().ID() && slices.Contains(declared, ident.AsIdent()) {
				return true
			}
		}
		child = parent
	}
}

func selected(operand ast.NavigableExpr) []string {
	parent, ok := operand.Parent()
	if !ok {
		return nil
	}
	if parent.Kind() == ast.SelectKind {
		return append([]string{parent.AsSelect().FieldName()}, selected(parent)...)
	}
	call := parent.AsCall()
	if !slices.Contains([]string{operators.Index, operators.OptIndex, operators.OptSelect}, call.FunctionName()) {
		return nil
	}
	if field, ok := call.Args()[1].AsLiteral().(types.String); ok {
		return append([]string{string(field)}, selected(parent)...)
	}
	return nil
}
