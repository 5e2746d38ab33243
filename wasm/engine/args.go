package engine

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// primitiveOf returns what the action does to its element, or "" if it has a handler.
func primitiveOf(d *declaration, target bridge.Target) page.Primitive {
	if d.isFlow() || d.has("run") {
		return ""
	}
	return cmp.Or(d.Primitive, target.Primitive)
}

// paramsOf returns all that an action takes, its primitive's argument included.
// In a handoff the person supplies that.
func paramsOf(d *declaration, target bridge.Target, handoff bool) []page.Param {
	if handoff {
		return d.Params
	}
	primitive := primitiveOf(d, target)
	params := slices.Clone(primitive.WithParam(d.Params))
	own, _ := primitive.Param()
	for i, p := range params {
		if p.Name == own.Name && primitive == page.Type && (d.Secret || target.Secret) {
			params[i].Secret = true
		}
		if p.Name == own.Name && p.Options == nil {
			params[i].Options = target.Options
		}
	}
	return params
}

// checkArgs reports every way in which the step's arguments are wrong. A secret
// that is missing is not wrong: the person is asked for it after approval.
func (o *operation) checkArgs(s *step, d *declaration, params []page.Param) *failure {
	problems := o.refuseSecrets(s, params)
	params = slices.Clone(params)
	for i, p := range params {
		params[i].Optional = p.Optional || p.Secret
		if s.Args[p.Name] == nil || !d.has(paramHook(i, "options")) {
			continue
		}
		var err error
		if params[i].Options, err = o.liveOptions(d, i, s.Args[p.Name]); err != nil {
			problems = append(problems, page.Problem{Path: p.Name, Message: "cannot be checked, because its options failed: " + err.Error()})
			params[i].Options = nil
		}
	}
	problems = append(problems, page.CheckArgs(params, s.Args)...)
	for i, p := range params {
		if s.Args[p.Name] != nil && !slices.ContainsFunc(problems, func(found page.Problem) bool { return found.Path == p.Name }) {
			if why := o.objection(d, i, p, s.Args); why != "" {
				problems = append(problems, page.Problem{Path: p.Name, Message: why})
			}
		}
	}
	switch {
	case o.cancelled:
		return cancelled()
	case problems != nil:
		return invalid(problems)
	}
	return nil
}

func paramHook(index int, field string) string {
	return "params[" + strconv.Itoa(index) + "]." + field
}

// liveOptions is never nil, so a function that gives nothing allows nothing.
func (t *task) liveOptions(d *declaration, index int, value any) ([]any, error) {
	var options []any
	err := t.ask(bridge.Options, bridge.Hook{Action: d.id, Path: paramHook(index, "options"), Input: value}, &options)
	if kind := d.Params[index].Type; kind == "" || kind == page.String {
		for i, option := range options {
			options[i] = page.Text(option) // ids are often numbers in the app
		}
	}
	return append([]any{}, options...), err
}

// objection runs the checks that only the browser can: the pattern, then validate.
func (o *operation) objection(d *declaration, index int, p page.Param, args map[string]any) string {
	if p.Pattern != "" {
		var matches bool
		if err := o.consult(bridge.Match, bridge.Pattern{Pattern: p.Pattern, Text: page.Text(args[p.Name])}, &matches); err != nil {
			return "cannot be checked, because its pattern is wrong: " + err.Error()
		}
		if !matches {
			return "must match " + p.Pattern
		}
	}
	if path := paramHook(index, "validate"); d.has(path) {
		var verdict bridge.Verdict
		if err := o.consult(bridge.Test, bridge.Hook{Action: d.id, Path: path, Input: args[p.Name]}, &verdict); err != nil {
			return "cannot be checked, because validate failed: " + err.Error()
		}
		if !verdict.Holds {
			return "is not accepted: " + cmp.Or(verdict.Reason, "the page gave no reason")
		}
	}
	return ""
}
