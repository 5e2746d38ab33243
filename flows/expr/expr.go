// Package expr evaluates the CEL conditions and ${...} templates of flow
// definitions over JSON values. Every function is safe for concurrent use, and
// compiles a given expression once.
package expr

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"github.com/stepwell-run/stepwell/flows/internal/cache"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Limits on one expression. docs/limits.md states them for users.
const (
	// MaxLength is in characters.
	MaxLength = 8192
	// MaxCost is in CEL's cost units, about one for each operation.
	MaxCost = 1_000_000
	// MaxResultBytes bounds what a template gives, and each text made on the way.
	MaxResultBytes = 8 << 20

	maxNesting  = 64
	maxDepth    = 1000
	maxElements = 8 << 20
	// cacheBytes of source hold the expressions of the largest definition.
	cacheBytes = 2 << 20
)

// Vars holds the variables by name: input, nodes, item and index. Their values
// are as Decode gives them.
type Vars = map[string]any

// FailureCode is the code of a run that fails because an expression gave no usable value.
const FailureCode = "EXPRESSION_FAILED"

// Error says why an expression could not be compiled or evaluated.
type Error struct {
	Source  string
	Message string
}

func (e *Error) Error() string {
	return "`" + page.Clip(strings.Join(strings.Fields(e.Source), " "), 120) + "`: " + e.Message
}

// Expression is a compiled CEL expression.
type Expression struct {
	source  string
	ast     *cel.Ast
	program func() (cel.Program, error) // planned at first use; validation needs none
}

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewCustomEnv(append(standardLibrary(),
		cel.Variable("input", cel.DynType),
		cel.Variable("nodes", cel.MapType(cel.StringType, cel.DynType)),
		cel.Variable("item", cel.DynType),
		cel.Variable("index", cel.IntType),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.DefaultUTCTimeZone(true),
		cel.ParserExpressionSizeLimit(MaxLength),
		cel.ParserRecursionLimit(maxNesting),
		cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		ext.Strings(), ext.Lists(), ext.Math(), ext.Sets(), ext.Encoders(), ext.TwoVarComprehensions(),
		boundedText(), mapAccumulation(),
	)...)
})

// sizes measures values for the memory limit. By default it counts any value of more
// than 10,000 parts or 5 levels as endless.
var sizes = types.NewSizeCalculator(types.SizeCalculatorMaxTraversal(maxElements), types.SizeCalculatorMaxDepth(maxDepth))

var compiled = cache.New[*Expression](cacheBytes)

// Compile parses and type-checks source. Its error is an *Error.
func Compile(source string) (*Expression, error) {
	if e, ok := compiled.Get(source); ok {
		return e, nil
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(source) == "" {
		return nil, &Error{source, "the expression is empty"}
	}
	source = strings.Clone(source) // it outlives the template that it was cut from
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, &Error{source, explain(issues.Errors()[0].Message)}
	}
	e := &Expression{source, ast, sync.OnceValues(func() (cel.Program, error) {
		return env.Program(ast, cel.CostLimit(MaxCost), cel.MemoryLimit(maxElements), cel.MemoryTracking(types.MemoryTrackerSizeCalculator(sizes)))
	})}
	compiled.Add(source, e)
	return e, nil
}

// explain rewords the compiler's complaint about a name that it does not know.
func explain(message string) string {
	rest, ok := strings.CutPrefix(message, "undeclared reference to '")
	if !ok {
		return page.Clip(message, 200)
	}
	name, _, _ := strings.Cut(rest, "'")
	if near := page.Suggest(name, variables); near != "" {
		return fmt.Sprintf("unknown name %q%s", name, near)
	}
	return fmt.Sprintf("unknown name %q; read values as input.FIELD or nodes.ID.output, and put text in quotes", name)
}

// IsCondition reports whether the expression can give true or false.
func (e *Expression) IsCondition() bool {
	kind := e.ast.OutputType().Kind()
	return kind == types.BoolKind || kind == types.DynKind
}

func (e *Expression) evaluate(vars Vars) (ref.Val, error) {
	source := e.source
	program, err := e.program()
	if err != nil {
		return nil, &Error{source, err.Error()}
	}
	value, _, err := program.Eval(vars)
	if _, over := errors.AsType[interpreter.EvalCancelledError](err); over {
		return nil, &Error{source, fmt.Sprintf("does too much work (the limit is %d cost units); move it to a tool or a forEach node", MaxCost)}
	} else if err != nil {
		return nil, &Error{source, page.Clip(err.Error(), 200)}
	}
	return value, nil
}

// Bool evaluates a condition. An empty one holds.
func Bool(source string, vars Vars) (bool, error) {
	if source == "" {
		return true, nil
	}
	e, err := Compile(source)
	if err != nil {
		return false, err
	}
	value, err := e.evaluate(vars)
	if err != nil {
		return false, err
	}
	holds, ok := value.(types.Bool)
	if !ok {
		return false, &Error{source, "gives a " + value.Type().TypeName() + ", but a condition must give true or false"}
	}
	return bool(holds), nil
}
