package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A declaration is an action or flow under its id.
type declaration struct {
	id string
	*definition
	// problems are its mistakes. A declaration that has any never runs.
	problems []page.Problem
	// lastSeen holds what its element was when last probed: the primitive, and whether it is secret.
	lastSeen bridge.Target
}

// A definition is what a declaration says, apart from its id. Rows share one.
type definition struct {
	page.Flow
	source bridge.Declared
	// version changes whenever the definition does.
	version string
	hosted  bool
	// unreadable holds the mistakes that kept it from being decoded.
	unreadable []page.Problem
	// soundAs is the id under which it was last found to have no mistake. All rows count as one.
	soundAs string
}

// The fields of a declaration at any depth: those that hold data, and those that
// hold functions, with "[]" for an index.
var (
	dataFields = strings.Fields(`id desc kind params expect confirm internal retain region timeout primitive
		secret handoff steps action args optional idempotent navigates name label type options min max
		minLength maxLength pattern format check failWhen`)
	hookPaths = strings.Fields(`run element available record preview result expect.check expect.failWhen
		params[].options params[].validate steps[].expect.check steps[].expect.failWhen`)
)

// define reads what a group of declarations has in common.
func define(group bridge.Declared) *definition {
	group.IDs = nil
	d := &definition{source: group, version: digest(encode(group.Spec))} // spelled as the journal spells it
	d.unreadable = d.decode()
	return d
}

// declare gives the definition an id, and finds the mistakes of the two together.
func (d *definition) declare(id string) *declaration {
	if d.unreadable != nil {
		return &declaration{id: id, definition: d, problems: d.unreadable}
	}
	declared, shape := &declaration{id: id, definition: d}, id
	if name, record := page.SplitID(id); record != "" && len(id) <= page.MaxIDLength {
		shape = name + "@row"
	}
	if shape == "" || shape != d.soundAs {
		if declared.problems = d.validate(id); declared.problems == nil {
			d.soundAs = shape
		}
	}
	return declared
}

// declareHosted turns a flow from the server into a declaration. It has no
// hooks: the page never runs code of the server's.
func declareHosted(flow page.Flow) *declaration {
	d := define(bridge.Declared{Flow: true, Spec: encode(flow)})
	d.hosted = true
	return d.declare(flow.ID)
}

func (d *definition) decode() []page.Problem {
	if d.source.Unreadable != "" {
		return []page.Problem{{Message: d.source.Unreadable}}
	}
	var problems []page.Problem
	for _, path := range d.source.Hooks {
		if !slices.Contains(hookPaths, withoutIndex(path)) {
			problems = append(problems, page.Problem{Path: path, Message: misplacedFunction(path)})
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(d.source.Spec))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&d.Flow); err != nil {
		problems = append(problems, decodingProblem(err))
	}
	return problems
}

func (d *definition) validate(id string) []page.Problem {
	flow := d.Flow
	flow.ID = id
	switch {
	case d.isFlow():
		return flow.Validate(d.source.Hooks)
	case d.Steps != nil:
		return []page.Problem{{Path: "steps", Message: "belongs to a flow; declare it with flow(), not action()"}}
	}
	return flow.Action.Validate(d.source.Hooks)
}

func (d *definition) isFlow() bool { return d.source.Flow }

func (d *definition) has(hook string) bool { return slices.Contains(d.source.Hooks, hook) }

// risk is the definition's own. A flow that names none takes that of its steps.
func (d *definition) risk() page.Risk {
	if d.isFlow() && d.Kind == "" {
		return page.Read
	}
	return d.Kind.Max(page.Read)
}

// insists reports whether the person must see it every time.
func (d *definition) insists() bool { return d.Confirm || d.Kind == page.Danger }

func (d *declaration) complaint() string {
	kind := "action"
	if d.isFlow() {
		kind = "flow"
	}
	return kind + ` "` + page.Clip(d.id, 80) + `" is declared wrongly: ` + joinProblems(d.problems)
}

func joinProblems(problems []page.Problem) string {
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.String()
	}
	return strings.Join(texts, "; ")
}

func withoutIndex(path string) string {
	before, rest, indexed := strings.Cut(path, "[")
	if _, after, closed := strings.Cut(rest, "]"); indexed && closed {
		return before + "[]" + after
	}
	return path
}

func lastField(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func misplacedFunction(path string) string {
	if slices.Contains(dataFields, lastField(path)) || strings.Contains(path, ".args.") {
		return "must be a value, not a function"
	}
	return unknownField(lastField(path))
}

func unknownField(name string) string {
	known := slices.Clone(dataFields)
	for _, path := range hookPaths {
		known = append(known, lastField(path))
	}
	switch {
	case slices.Contains([]string{"run", "preview", "result", "validate"}, name):
		return "must be a function"
	case slices.Contains(known, name):
		return "does not belong there"
	}
	return "is not a known field" + page.Suggest(name, known)
}

func decodingProblem(err error) page.Problem {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{
			reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "an array",
			reflect.Struct: "an object", reflect.Map: "an object", reflect.Int: "a whole number", reflect.Float64: "a number",
		}[mismatch.Type.Kind()]
		return page.Problem{Path: strings.TrimPrefix(mismatch.Field, "Action."), Message: "must be " + wanted + ", not " + mismatch.Value}
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name = strings.Trim(name, `"`)
		return page.Problem{Path: name, Message: unknownField(name)}
	}
	return page.Problem{Message: err.Error()}
}
