package engine

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// maxDeclared bounds the actions of a page, rows included, and its records.
	maxDeclared = 100_000
	// maxRemembered bounds the tools kept for the catalogue after they are withdrawn.
	maxRemembered = 1000
)

// The registry holds what the page and the server have declared. Nothing that
// an operation does with it costs more as the rows grow.
type registry struct {
	families map[string]*family
	hosted   map[string]*declaration
	checks   []string
	size     int
	// revision counts the changes that a catalogue would show.
	revision int
	// offeredBefore notes, for each tool touched since watch, whether it was offered then.
	offeredBefore map[string]bool
}

// A family holds the declarations of one name: a single action, or its rows.
type family struct {
	// members are keyed by record, which is "" for an action that is not a row.
	members map[string]*declaration
	// latest stays after the last member has gone.
	latest *declaration
	byRank [3]int
}

func newRegistry() registry { return registry{families: map[string]*family{}} }

// apply returns a complaint for each thing that is wrong with the changes.
func (r *registry) apply(changes *bridge.Changes) (complaints []string) {
	for _, id := range changes.Withdrawn {
		r.withdraw(id)
	}
	for _, group := range changes.Declared {
		complained := false
		definition := r.define(group)
		for _, id := range group.IDs {
			d := definition.declare(id)
			if r.withdraw(d.id); r.size >= maxDeclared {
				complaints = append(complaints, "the page declares more than "+strconv.Itoa(maxDeclared)+" actions, and the rest are ignored")
				break
			}
			r.add(d)
			if d.problems != nil && !complained {
				complaints, complained = append(complaints, d.complaint()), true
			}
		}
	}
	if changes.Checks != nil {
		r.checks = *changes.Checks
		r.revision++
	}
	return complaints
}

// define spares the decoding for what was declared before, as an editor's actions are each time it opens.
func (r *registry) define(group bridge.Declared) *definition {
	if name, _ := page.SplitID(append(group.IDs, "")[0]); r.families[name] != nil {
		last := r.families[name].latest.definition
		if last.unreadable == nil && last.isFlow() == group.Flow && bytes.Equal(last.source.Spec, group.Spec) && slices.Equal(last.source.Hooks, group.Hooks) {
			return last
		}
	}
	return define(group)
}

func (r *registry) add(d *declaration) {
	name, record := page.SplitID(d.id)
	r.touch(name)
	f := r.families[name]
	if f == nil {
		f = &family{members: map[string]*declaration{}}
		r.families[name] = f
	}
	f.members[record], f.latest = d, d
	f.byRank[d.risk().Rank()]++
	r.size++
}

func (r *registry) withdraw(id string) {
	name, record := page.SplitID(id)
	f := r.families[name]
	if f == nil || f.members[record] == nil {
		return
	}
	r.touch(name)
	f.byRank[f.members[record].risk().Rank()]--
	delete(f.members, record)
	r.size--
	if len(f.members) == 0 && len(r.families) > maxRemembered {
		delete(r.families, name)
	}
}

// host replaces the server's flows. One that the page declares itself wins.
func (r *registry) host(flows []page.Flow) (complaints []string) {
	r.hosted = map[string]*declaration{}
	r.revision++
	for _, flow := range flows {
		d := declareHosted(flow)
		r.hosted[d.id] = d
		if d.problems != nil {
			complaints = append(complaints, "the server's "+d.complaint())
		}
	}
	return complaints
}

func (r *registry) find(id string) *declaration {
	name, record := page.SplitID(id)
	if f := r.families[name]; f != nil && f.members[record] != nil {
		return f.members[record]
	}
	return r.hosted[id]
}

// nearest returns the id's declaration, or else one that stands for its tool.
func (r *registry) nearest(id string) *declaration {
	if d := r.find(id); d != nil {
		return d
	}
	name, _ := page.SplitID(id)
	return r.sample(name)
}

// rowOf returns the id of the row that a row tool is called on, and takes the
// record out of its arguments. Any other id comes back as it is.
func (r *registry) rowOf(id string, args map[string]any) string {
	if f := r.families[id]; f != nil && f.hasRows() && args["record"] != nil {
		id += "@" + page.Text(args["record"])
		delete(args, "record")
	}
	return id
}

// sample returns a declaration that stands for the tool: a present one if there is any.
func (r *registry) sample(name string) *declaration {
	f := r.families[name]
	if f == nil || len(f.members) == 0 && r.hosted[name] != nil {
		return r.hosted[name]
	}
	if r.find(f.latest.id) != f.latest {
		for _, member := range f.members {
			f.latest = member
			break
		}
	}
	return f.latest
}

// present returns the family of that name, if it has any member now.
func (r *registry) present(name string) *family {
	if f := r.families[name]; f != nil && len(f.members) > 0 {
		return f
	}
	return nil
}

func (r *registry) offers(name string) bool {
	f := r.present(name)
	return f != nil && !f.latest.Internal
}

// names lists the tools that are declared now, in order.
func (r *registry) names() []string {
	names := page.SortedKeys(r.hosted)
	for name := range r.families {
		if r.present(name) != nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (f *family) risk() page.Risk {
	switch {
	case f.byRank[page.Danger.Rank()] > 0:
		return page.Danger
	case f.byRank[page.Write.Rank()] > 0:
		return page.Write
	}
	return f.latest.risk()
}

func (f *family) hasRows() bool {
	_, record := page.SplitID(f.latest.id)
	return record != ""
}

// watch starts a new comparison for changes.
func (r *registry) watch() { r.offeredBefore = map[string]bool{} }

func (r *registry) touch(name string) {
	r.revision++
	if _, noted := r.offeredBefore[name]; r.offeredBefore != nil && !noted {
		r.offeredBefore[name] = r.offers(name)
	}
}

// changes ends the comparison, and returns the tools that came and went.
func (r *registry) changes() (added, removed []string) {
	for _, name := range page.SortedKeys(r.offeredBefore) {
		if before, now := r.offeredBefore[name], r.offers(name); now && !before {
			added = append(added, name)
		} else if before && !now {
			removed = append(removed, name)
		}
	}
	r.offeredBefore = nil
	return added, removed
}
