package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// called returns what a call names as far as that is known: a row stands for its
// siblings, and a tool that has been withdrawn for itself.
func (e *Engine) called(c *call) *declaration {
	if c.Flow != nil {
		return &declaration{definition: &definition{Flow: *c.Flow}}
	}
	return e.registry.nearest(c.Action)
}

// secretNames lists the arguments that a declaration, if there is one, marks as secret.
func secretNames(d *declaration) (names []string) {
	if d == nil {
		return nil
	}
	for _, p := range d.Params {
		if p.Secret {
			names = append(names, p.Name)
		}
	}
	if d.Secret || d.lastSeen.Secret {
		names = append(names, "text")
	}
	return names
}

// conceal notes what a declaration keeps out of receipts. It is called as soon as
// one is known to be involved, because the call may fail before its turn.
func (o *operation) conceal(d *declaration, args map[string]any) {
	o.private = o.private || d != nil && d.Retain != nil && !*d.Retain
	for _, name := range secretNames(d) {
		if o.keepSecret(page.Text(args[name])) {
			o.journal.stale = true // it may hold the value under another param
		}
	}
}

// keepSecret reports whether the secret is new to this document.
func (o *operation) keepSecret(secret string) bool {
	if secret != "" {
		o.secretAt = cmp.Or(o.secretAt, o.now)
	}
	return o.vault.keep(secret)
}

// forgotSecret reports whether the run had a secret in an earlier document. The page may
// quote it, and this document cannot recognize it, so none of the page's words are reported.
func (o *operation) forgotSecret() bool { return o.secretAt > 0 && o.secretAt < o.owner.openedAt }

// refuseSecrets refuses the secret arguments that came from a caller outside the page.
func (o *operation) refuseSecrets(s *step, params []page.Param) (problems []page.Problem) {
	for _, p := range params {
		value := page.Text(s.Args[p.Name])
		if !p.Secret || value == "" {
			continue
		}
		fromPerson := slices.ContainsFunc(o.given, func(given string) bool { return strings.Contains(value, given) })
		if o.via != "" && !fromPerson {
			problems = append(problems, page.Problem{Path: p.Name, Message: "is secret: leave it out, and the person is asked for it in the page"})
		}
	}
	return problems
}

func missingSecrets(params []page.Param, args map[string]any) (missing []page.Param) {
	for _, p := range params {
		if p.Secret && args[p.Name] == nil {
			missing = append(missing, p)
		}
	}
	return missing
}

// secretsStillNeeded returns the flow's secret params that have no value and that
// an unfinished step uses. No secret is stored, so a resumed flow asks again.
func (o *operation) secretsStillNeeded(s *step) []page.Param {
	params := slices.Clone(s.flow.Params)
	for i, p := range params {
		params[i].Secret = p.Secret || s.parent == nil && slices.Contains(o.withheld, p.Name)
	}
	return slices.DeleteFunc(missingSecrets(params, s.Args), func(p page.Param) bool {
		return !slices.ContainsFunc(s.children, func(child *step) bool {
			return !child.finished() && slices.Contains(s.flow.Steps[child.index-1].Slots(), p.Name)
		})
	})
}

// askSecrets has the person fill in the params, and adds them to the step's arguments.
func (o *operation) askSecrets(s *step, d *declaration, params []page.Param) *failure {
	if len(params) == 0 {
		return nil
	}
	o.checkpoint()
	var values map[string]string
	prompt := bridge.Prompt{Action: d.id, Desc: cmp.Or(s.Desc, d.Desc), Params: params}
	if err := o.await(bridge.Secrets, prompt, o.now+personTimeout, &values); errors.Is(err, errCancelled) {
		return cancelled()
	} else if values == nil {
		return fail(page.PermissionDenied, "the person did not give %s", cmp.Or(params[0].Label, params[0].Name))
	}
	o.settled, o.reachedIn = false, 0
	s.Args = orEmpty(s.Args)
	var problems []page.Problem
	for _, p := range params {
		value := values[p.Name]
		if value == "" && p.Optional {
			continue
		}
		o.keepSecret(value)
		o.given, s.Args[p.Name] = append(o.given, value), value
		found := page.CheckArgs([]page.Param{p}, map[string]any{p.Name: value})
		index := slices.IndexFunc(d.Params, func(declared page.Param) bool { return declared.Name == p.Name })
		if why := o.objection(d, index, p, s.Args); found == nil && why != "" {
			found = []page.Problem{{Path: p.Name, Message: why}}
		}
		problems = append(problems, found...)
	}
	if problems != nil {
		return invalid(problems)
	}
	return nil
}
