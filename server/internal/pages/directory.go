package pages

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// Tab is a connected tab at one moment.
type Tab struct {
	ID string `json:"id" doc:"It stays the same across reloads and reconnections."`
	auth.Subject
	wire.Place
	Connection  string    `json:"connection" doc:"It is new for each socket."`
	Origin      string    `json:"origin"`
	ConnectedAt time.Time `json:"connectedAt"`
	FocusedAt   time.Time `json:"focusedAt,omitzero"`
	// Catalogue is shared with other tabs, and must not be changed.
	Catalogue page.Catalogue `json:"catalogue"`

	node string // the one that holds its socket
}

// presence is the message on Topic: a tab's new state, without its catalogue
// unless that is what changed.
type presence struct {
	Tab       Tab             `json:"tab"`
	Node      string          `json:"node,omitempty"`
	Catalogue json.RawMessage `json:"catalogue,omitempty"`
	Joined    bool            `json:"joined,omitempty"`
	Left      bool            `json:"left,omitempty"`
}

// directory lists the connected tabs. It learns of them only from the bus, so it
// does not matter which node holds a tab's socket.
type directory struct {
	mu         sync.RWMutex
	tabs       map[auth.Subject]map[string]*entry
	catalogues map[string]*sharedCatalogue // by their JSON
	brought    map[auth.Subject]int        // the size of those that each user was the first to declare
}

type entry struct {
	tab       Tab
	catalogue *sharedCatalogue
}

// The tabs of one app mostly declare the same things, so they share one copy.
type sharedCatalogue struct {
	text  string
	value page.Catalogue
	users int
	first auth.Subject
}

func (d *directory) apply(p presence) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.update(p)
}

// update needs mu.
func (d *directory) update(p presence) {
	p.Tab.node = p.Node
	user, id := p.Tab.Subject, p.Tab.ID
	e := d.tabs[user][id]
	switch {
	case p.Joined && e != nil:
		d.release(e.catalogue)
		*e = entry{tab: p.Tab}
	case p.Joined:
		if d.tabs[user] == nil {
			d.tabs[user] = map[string]*entry{}
		}
		d.tabs[user][id] = &entry{tab: p.Tab}
	case e == nil || e.tab.Connection != p.Tab.Connection: // late news of a socket that was replaced
	case p.Left:
		d.release(e.catalogue)
		if delete(d.tabs[user], id); len(d.tabs[user]) == 0 {
			delete(d.tabs, user)
		}
	case p.Catalogue != nil:
		d.release(e.catalogue)
		e.catalogue = d.share(user, p.Catalogue)
		e.tab.Catalogue = e.catalogue.value
	default:
		e.tab.Place, e.tab.FocusedAt = p.Tab.Place, p.Tab.FocusedAt
	}
}

func (d *directory) share(user auth.Subject, text json.RawMessage) *sharedCatalogue {
	c := d.catalogues[string(text)]
	if c == nil {
		c = &sharedCatalogue{text: string(text), first: user}
		d.brought[user] += len(text)
		_ = json.Unmarshal(text, &c.value) // it was encoded from this type
		d.catalogues[c.text] = c
	}
	c.users++
	return c
}

func (d *directory) release(c *sharedCatalogue) {
	if c == nil {
		return
	}
	if c.users--; c.users == 0 {
		delete(d.catalogues, c.text)
		if d.brought[c.first] -= len(c.text); d.brought[c.first] == 0 {
			delete(d.brought, c.first)
		}
	}
}

// broughtWith returns how much the tab's user would have brought once the tab had this
// catalogue, or 0 if it is here already and so costs nothing.
func (d *directory) broughtWith(tab Tab, text json.RawMessage) int {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if d.catalogues[string(text)] != nil {
		return 0
	}
	total := d.brought[tab.Subject] + len(text)
	if e := d.tabs[tab.Subject][tab.ID]; e != nil && e.catalogue != nil && e.catalogue.users == 1 && e.catalogue.first == tab.Subject {
		total -= len(e.catalogue.text)
	}
	return total
}

func (d *directory) get(user auth.Subject, id string) (Tab, bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	if e := d.tabs[user][id]; e != nil {
		return e.tab, true
	}
	return Tab{}, false
}

func (d *directory) count(user auth.Subject) int {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return len(d.tabs[user])
}

// lastFocused returns the user's tab that offers action and that they used last.
func (d *directory) lastFocused(user auth.Subject, action string) (best Tab, found bool) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	for _, e := range d.tabs[user] {
		if (action == "" || e.tab.Catalogue.Offers(action)) && (!found || e.tab.usedAfter(best)) {
			best, found = e.tab, true
		}
	}
	return best, found
}

func (t Tab) usedAfter(other Tab) bool {
	if t.Focused != other.Focused {
		return t.Focused
	}
	return cmp.Or(t.FocusedAt.Compare(other.FocusedAt), cmp.Compare(t.Connection, other.Connection)) > 0
}

// Filter selects tabs. Empty fields select all.
type Filter struct {
	App, User string
	// Before is the Connection at which an earlier page ended.
	Before string
	Limit  int
}

func (d *directory) list(p auth.Principal, f Filter) (tabs []Tab, total int) {
	d.mu.RLock()
	defer d.mu.RUnlock()
	var matches []*entry
	for user, entries := range d.tabs {
		if !p.Reaches(user) || f.App != "" && f.App != user.App || f.User != "" && f.User != user.User {
			continue
		}
		total += len(entries)
		for _, e := range entries {
			if f.Before == "" || e.tab.Connection < f.Before {
				matches = append(matches, e)
			}
		}
	}
	slices.SortFunc(matches, func(a, b *entry) int { return cmp.Compare(b.tab.Connection, a.tab.Connection) })
	for _, e := range matches[:min(len(matches), f.Limit)] {
		tabs = append(tabs, e.tab)
	}
	return tabs, total
}
