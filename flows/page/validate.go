package page

import (
	"fmt"
	"slices"
	"strings"
)

// A Problem is one mistake in a declaration or in the arguments of a call.
type Problem struct {
	// Path names the field, such as "steps[2].action". Indexes start at 0.
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (p Problem) String() string { return strings.TrimSpace(p.Path + " " + p.Message) }

type problems []Problem

func (p *problems) add(path, message string) { *p = append(*p, Problem{path, message}) }

func (p *problems) addIf(wrong bool, path, message string) {
	if wrong {
		p.add(path, message)
	}
}

// Validate returns every mistake in the declaration of an action.
func (a Action) Validate(hooks Hooks) []Problem {
	var found problems
	a.validate(hooks, &found)
	run, element := slices.Contains(hooks, "run"), slices.Contains(hooks, "element")
	found.addIf(!run && !element && !a.Handoff, "element", "or run is required: give the control to operate, or a function to call")
	found.addIf(a.Primitive != "" && (run || !element), "primitive", "needs an element and no run")
	found.addIf(a.Primitive != "" && !slices.Contains(primitives, a.Primitive), "primitive", oneOf(primitives))
	found.addIf(a.Handoff && a.Expect == nil, "expect", "is required with handoff, to confirm what the person did")
	return found
}

// Validate returns every mistake in the declaration of a flow. Whether its steps
// name real actions is known only when they run.
func (f Flow) Validate(hooks Hooks) []Problem {
	var found problems
	f.validate(hooks, &found)
	found.addIf(slices.Contains(hooks, "run"), "run", "belongs to an action; a flow has steps")
	found.addIf(f.Primitive != "" || f.Secret || f.Handoff, "", "primitive, secret and handoff belong to an action, not a flow")
	found.addIf(len(f.Steps) == 0, "steps", "must list at least one step")
	if len(f.Steps) > MaxSteps {
		found.add("steps", fmt.Sprintf("has %d steps, and the limit is %d; split the flow", len(f.Steps), MaxSteps))
		return found
	}
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		params[i] = p.Name
	}
	for i, step := range f.Steps {
		path := fmt.Sprintf("steps[%d]", i)
		step.validate(path, params, hooks, &found)
		found.addIf(step.Action != "" && step.Action == f.ID, path+".action", "names this flow itself, which would never end")
	}
	return found
}

const nameRule = "must be made of letters, digits, _, - and ."

func (a Action) validate(hooks Hooks, found *problems) {
	name, record := SplitID(a.ID)
	switch {
	case a.ID == "":
		found.add("id", "is required")
	case len(a.ID) > MaxIDLength:
		found.add("id", fmt.Sprintf("is longer than %d bytes", MaxIDLength))
	case !isName(name):
		found.add("id", nameRule+", with @RECORD after it for a row")
	case strings.HasSuffix(a.ID, "@") && record == "":
		found.add("id", "has no record after the @")
	case name == ResumeAction:
		found.add("id", "is the name of a built-in action; choose another")
	}
	found.addIf(len(a.Desc) > MaxDescLength, "desc", fmt.Sprintf("is longer than %d bytes", MaxDescLength))
	risks := []Risk{Read, Write, Danger}
	found.addIf(a.Kind != "" && !slices.Contains(risks, a.Kind), "kind", oneOf(risks))
	validateTimeout("timeout", a.Timeout, found)
	a.Expect.validate("expect", hooks, found)
	if len(a.Params) > MaxParams {
		found.add("params", fmt.Sprintf("has %d params, and the limit is %d", len(a.Params), MaxParams))
		return
	}
	for i, p := range a.Params {
		path := fmt.Sprintf("params[%d]", i)
		p.validate(path, found)
		found.addIf(slices.ContainsFunc(a.Params[:i], func(q Param) bool { return q.Name == p.Name }), path+".name", "is used twice")
		found.addIf(record != "" && p.Name == "record", path+".name", `is "record", which names the row; choose another`)
	}
}

func (p Param) validate(path string, found *problems) {
	kind := p.Type.orString()
	found.addIf(!isName(p.Name), path+".name", nameRule)
	if !slices.Contains(paramTypes, kind) {
		found.add(path+".type", oneOf(paramTypes))
		return
	}
	numeric := kind == Number || kind == Integer
	found.addIf(!numeric && (p.Min != nil || p.Max != nil), path+".type", "must be number or integer to have min or max; for a length use minLength and maxLength")
	found.addIf(kind != String && kind != Array && (p.MinLength != 0 || p.MaxLength != nil), path+".type", "must be string or array to have minLength or maxLength")
	found.addIf(kind != String && (p.Pattern != "" || p.Format != "" || p.Secret), path+".type", "must be string to have pattern, format or secret")
	found.addIf(p.Min != nil && p.Max != nil && *p.Min > *p.Max, path+".min", "is above max")
	found.addIf(p.MinLength < 0 || p.MaxLength != nil && p.MinLength > *p.MaxLength, path+".minLength", "must be between 0 and maxLength")
	found.addIf(p.Format != "" && p.Format != "date", path+".format", `must be "date"; for other formats use pattern`)
	for i, option := range p.Options {
		fits := isScalar(option) && (kind == Array || typeOf(option) == kind || numeric && typeOf(option) == Number)
		found.addIf(!fits, fmt.Sprintf("%s.options[%d]", path, i), fmt.Sprintf("is of type %s, which does not fit a param of type %s", typeOf(option), kind))
	}
}

func (s Step) validate(path string, params []string, hooks Hooks, found *problems) {
	found.addIf(s.Action == "", path+".action", "is required")
	found.addIf(len(s.Action) > MaxIDLength, path+".action", fmt.Sprintf("is longer than %d bytes", MaxIDLength))
	found.addIf(s.Action == ResumeAction, path+".action", "cannot be a step")
	checkSlots := func(field string, value any) {
		for _, slot := range appendSlots(nil, value) {
			if !slices.Contains(params, slot) {
				found.add(path+field, "has the slot {{"+slot+"}}, which is not a param"+Suggest(slot, params))
			}
		}
	}
	checkSlots(".action", s.Action)
	checkSlots(".args", s.Args)
	checkSlots(".desc", s.Desc)
	found.addIf(len(s.Desc) > MaxDescLength, path+".desc", fmt.Sprintf("is longer than %d bytes", MaxDescLength))
	validateTimeout(path+".timeout", s.Timeout, found)
	s.Expect.validate(path+".expect", hooks, found)
}

func (e *Expect) validate(path string, hooks Hooks, found *problems) {
	if e != nil {
		found.addIf(e.Check == "" && !slices.Contains(hooks, path+".check"), path+".check", "is required: it says when the claim holds")
		validateTimeout(path+".timeout", e.Timeout, found)
	}
}

func validateTimeout(path string, ms float64, found *problems) {
	if ms < 0 || ms > MaxTimeout {
		found.add(path, fmt.Sprintf("must be between 0 and %d milliseconds", MaxTimeout))
	}
}

// isName accepts the letters of any script.
func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r < 0x80 && !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.", r)
	})
}

func oneOf[T ~string](values []T) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return "must be one of " + strings.Join(names, ", ")
}
