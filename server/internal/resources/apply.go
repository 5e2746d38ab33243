package resources

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Server calls the API. It sends body and decodes the answer into out, unless
// they are nil. A refusal is a *fault.Error.
type Server func(ctx context.Context, method, path string, body, out any) error

// find reads what is at path, and reports whether there is anything.
func (s Server) find(ctx context.Context, path string, out any) (bool, error) {
	err := s(ctx, http.MethodGet, path, nil, out)
	if fault.Is(err, fault.NotFound) {
		return false, nil
	}
	return err == nil, err
}

// Options say how far Apply goes.
type Options struct {
	// Publish also publishes and activates flows, and publishes entries.
	Publish bool
	// KeepExisting leaves alone whatever the server has under the same name.
	KeepExisting bool
	// DryRun reports what would be done.
	DryRun bool
}

type planner struct {
	Options
	server   Server
	index    index
	changing map[*Resource]bool
	drafts   map[string]*draft
	checked  map[flows.Target]string // what is wrong with each reference to the server
}

// Apply makes the server hold the resources, which are in Read's order, and returns
// what it did to each. It compares them all with the server and then makes every change
// in one transaction, so a refusal changes nothing, and neither does applying them again.
// An error that belongs to a document is of type file.Problems.
func Apply(ctx context.Context, server Server, resources []*Resource, options Options) (outcomes map[*Resource][]string, err error) {
	steps, err := plan(ctx, server, resources, options)
	if err == nil && steps != nil && !options.DryRun {
		err = server.take(ctx, steps)
	}
	if err != nil {
		return nil, err
	}
	outcomes = map[*Resource][]string{}
	for _, s := range steps {
		if s.outcome != "" {
			outcomes[s.of] = append(outcomes[s.of], s.outcome)
		}
	}
	return outcomes, nil
}

func plan(ctx context.Context, server Server, resources []*Resource, options Options) ([]step, error) {
	p := &planner{Options: options, server: server, changing: map[*Resource]bool{}, drafts: map[string]*draft{}, checked: map[flows.Target]string{}}
	p.index = newIndex(resources)
	var problems file.Problems
	var first, last []step
	for _, r := range resources {
		steps, err := r.spec.plan(ctx, p, r)
		if err == nil && p.Publish && steps != nil {
			err = p.checkUses(ctx, r)
		}
		if _, ours := errors.AsType[flows.Problems](err); err != nil && !ours {
			return nil, err
		}
		for _, s := range steps {
			if s.of = r; s.last {
				last = append(last, s)
			} else {
				first = append(first, s)
			}
		}
		p.changing[r], problems = steps != nil, append(problems, r.locate(err)...)
		if len(problems) >= flows.MaxProblems {
			break
		}
	}
	if problems != nil {
		return nil, problems
	}
	return append(first, last...), nil
}

// checkUses makes sure that what a resource uses will be there when it is published.
func (p *planner) checkUses(ctx context.Context, r *Resource) (err error) {
	var problems flows.Problems
	for _, use := range r.spec.uses() {
		lack, known := p.checked[use.Target]
		if !known {
			if lack, err = p.lack(ctx, use.Target); err != nil {
				return err
			}
			p.checked[use.Target] = lack
		}
		if lack != "" {
			problems.Add(use.Path, "%s", lack)
		}
		if len(problems) >= flows.MaxProblems {
			break
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}

// lack says why a target will not be usable, or is empty.
func (p *planner) lack(ctx context.Context, t flows.Target) (string, error) {
	given := p.index.find(t)
	if given != nil && t.Generation == 0 && (t.Version == "" || t.Version == cmp.Or(given.Version, p.draft(given).next())) {
		return "", nil
	}
	var found struct {
		catalog.FlowRecord
		Generation int
	}
	path := "/api/flows/" + t.ID
	if t.Kind == flows.TargetAgent {
		path = "/api/agents/" + t.ID
	} else if t.Version != "" {
		path += "/versions/" + t.Version
	}
	exists, err := p.server.find(ctx, path, &found)
	if p.changing[given] && t.Kind == flows.TargetAgent {
		exists, found.Generation = true, found.Generation+1
	}
	switch name := key(string(t.Kind), t.Key()); {
	case !exists:
		return name + " is neither in these files nor on the server" + p.index.suggest(t), err
	case t.Generation > found.Generation:
		return name + " does not exist; the newest generation is " + strconv.Itoa(found.Generation), nil
	case t.Kind == flows.TargetFlow && t.Version == "" && found.ActiveVersion == "":
		return name + " has no active version; publish it, or add its file", nil
	}
	return "", nil
}

// put plans a PUT of body, unless the server has the same already.
func (p *planner) put(r *Resource, exists, same bool, body any) []step {
	switch {
	case !exists:
		return []step{request("created", http.MethodPut, r.path, body)}
	case same || p.KeepExisting:
		return nil
	}
	return []step{request("updated", http.MethodPut, r.path, body)}
}

func equal(a, b any) bool { return bytes.Equal(flows.Canonical(a), flows.Canonical(b)) }
