package insight

import (
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

const (
	// maxActions is how many actions are remembered for one app.
	maxActions = 2000
	// maxComparisons bounds the pairs of old and new names that one catalogue is searched for.
	maxComparisons = 10_000
	// rollout is how long old tabs may go on declaring a name after its successor has appeared.
	rollout = 24 * time.Hour
	// convincing is how many signs of a rename it takes to say that the old name is gone.
	convincing = 2
)

// actions is what is known of one app's actions, by name. Its JSON is stored.
//
// A catalogue that lacks an action proves nothing, for the action may belong to an
// editor that is closed or to another page. So a name counts as gone only when a
// flow has failed for want of it, or when a new name shows two of three signs of
// having replaced it: a like spelling, the same description, the same neighbours.
type actions map[string]*action

type action struct {
	Desc      string    `json:"desc,omitempty"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
	LastSeen  time.Time `json:"lastSeen,omitzero"`
	// MissedAt is when a step last failed for want of it.
	MissedAt time.Time `json:"missedAt,omitzero"`
	// Loose is set once it has been absent while its neighbours, which first came with it, were there.
	Loose bool `json:"loose,omitempty"`
	// Successor is the likeliest new name, and Signs counts what speaks for it.
	Successor string `json:"successor,omitempty"`
	Signs     int    `json:"signs,omitempty"`
}

func (known actions) learn(s *sighting) {
	if s.missed != "" {
		known.at(s.missed).MissedAt = s.last
	}
	var newcomers []string
	arrivals := map[time.Time]bool{} // when the actions that are here again first came
	for _, name := range page.SortedKeys(s.declared) {
		a := known.at(name)
		if a.FirstSeen.IsZero() {
			a.FirstSeen, newcomers = s.first, append(newcomers, name)
		} else {
			arrivals[a.FirstSeen] = true
		}
		if a.Desc = s.declared[name]; s.last.After(a.LastSeen) {
			a.LastSeen = s.last
		}
	}
	if len(newcomers)*(len(known)-len(s.declared)) > maxComparisons {
		newcomers = nil // a whole new part of the app
	}
	known.explainAbsences(s, newcomers, arrivals)
	known.forgetOldest()
}

func (known actions) explainAbsences(s *sighting, newcomers []string, arrivals map[time.Time]bool) {
	var absent, displaced []string
	for name, a := range known {
		if _, here := s.declared[name]; here {
			known.reprieve(a, s)
		} else if !a.FirstSeen.IsZero() {
			if absent = append(absent, name); arrivals[a.FirstSeen] && !a.Loose {
				displaced, a.Loose = append(displaced, name), true
			}
		}
	}
	for _, name := range absent {
		// Several that leave their neighbours at once are more likely another screen.
		known[name].compare(name, newcomers, s.declared, slices.Equal(displaced, []string{name}))
	}
}

func (known actions) at(name string) *action {
	if known[name] == nil {
		known[name] = &action{}
	}
	return known[name]
}

// compare looks among the newcomers of a catalogue that lacks the action for its successor.
func (a *action) compare(name string, newcomers []string, descs map[string]string, displaced bool) {
	near := page.Nearest(name, newcomers)
	for _, candidate := range slices.Concat(near, newcomers) {
		signs := 0
		for _, sign := range []bool{slices.Contains(near, candidate), a.Desc != "" && a.Desc == descs[candidate], displaced} {
			if sign {
				signs++
			}
		}
		if signs > a.Signs {
			a.Successor, a.Signs = candidate, signs
		}
	}
}

// reprieve drops the successor of an action that is declared beside it, or long after it came.
func (known actions) reprieve(a *action, s *sighting) {
	_, together := s.declared[a.Successor]
	if next := known[a.Successor]; next == nil || together || s.last.Sub(next.FirstSeen) > rollout {
		a.Successor, a.Signs = "", 0
	}
}

func (known actions) forgetOldest() {
	if len(known) <= maxActions {
		return
	}
	names := page.SortedKeys(known)
	slices.SortStableFunc(names, func(a, b string) int { return known[b].LastSeen.Compare(known[a].LastSeen) })
	for _, name := range names[maxActions:] {
		delete(known, name)
	}
}

// gone reports whether the latest evidence is that the app no longer declares the
// action, and gives its likely new name if there is one.
func (known actions) gone(name string) (likely string, isGone bool) {
	a := known[name]
	if a == nil {
		return "", false
	}
	next := known[a.Successor]
	replaced := next != nil && next.LastSeen.After(a.LastSeen)
	switch missed := a.MissedAt.After(a.LastSeen); {
	case replaced && (missed || a.Signs >= convincing):
		return a.Successor, true
	case !missed:
		return "", false
	}
	// What the app had beside it is no new name for it.
	later := slices.DeleteFunc(page.SortedKeys(known), func(other string) bool { return !known[other].FirstSeen.After(a.LastSeen) })
	return append(page.Nearest(name, later), "")[0], true
}
