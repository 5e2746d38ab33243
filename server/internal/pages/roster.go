package pages

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
)

const (
	// A node that has just started, or may have missed news, calls the roll with its id.
	rollCallTopic = "tab-roll-call"
	rosterTopic   = "tab-roster"
)

// A roster is a node's answer to a roll call: all the tabs whose sockets it holds.
type roster struct {
	Node       string            `json:"node"`
	Tabs       []rosterTab       `json:"tabs"`
	Catalogues []json.RawMessage `json:"catalogues"`
}

type rosterTab struct {
	Tab       Tab `json:"tab"`
	Catalogue int `json:"catalogue"` // its place in Catalogues, from 1; 0 if it has none yet
}

// joinCluster keeps the directory true of the tabs on other nodes.
func (h *Hub) joinCluster() {
	b := h.config.Bus
	h.rollCalls.handle = h.answerRollCall
	h.unsubscribe = append(h.unsubscribe,
		b.Subscribe(rollCallTopic, func(node []byte) {
			if string(node) != b.Node() {
				h.rollCalls.push(struct{}{}, 0)
			}
		}),
		b.Subscribe(rosterTopic, h.hearRoster),
		b.Subscribe(bus.Gone, func(node []byte) { h.directory.replace(roster{Node: string(node)}) }),
		b.Subscribe(bus.Missed, func([]byte) { h.catchUp() }),
	)
	b.Publish(rollCallTopic, []byte(b.Node()))
}

func (h *Hub) catchUp() {
	h.config.Bus.Publish(rollCallTopic, []byte(h.config.Bus.Node()))
	apps := map[string]bool{}
	h.mu.Lock()
	for _, app := range h.sockets {
		apps[app] = true
	}
	h.mu.Unlock()
	delete(apps, "")
	for app := range apps {
		h.flowPushes.push(flowPush{app: app}, 0)
		h.appChanges.push(app, 0)
	}
}

// announce publishes news of one of this node's tabs.
func (h *Hub) announce(p presence) {
	p.Node = h.config.Bus.Node()
	h.announcing.RLock()
	defer h.announcing.RUnlock()
	h.config.Bus.Publish(Topic, encode(p))
}

func (h *Hub) answerRollCall([]struct{}) {
	h.announcing.Lock()
	defer h.announcing.Unlock()
	h.config.Bus.Publish(rosterTopic, encode(h.directory.rosterOf(h.config.Bus.Node())))
}

func (h *Hub) hearRoster(payload []byte) {
	var r roster
	if err := json.Unmarshal(payload, &r); err != nil {
		h.config.Log.Error("unreadable news of another node's tabs", "error", err)
	} else if r.Node != h.config.Bus.Node() {
		for _, user := range h.directory.replace(r) {
			h.config.Bus.Publish(offersTopic, encode(user))
		}
	}
}

// watchNode calls lost when a frame to or from another node may not have arrived.
func (h *Hub) watchNode(node string, lost func()) (cancel func()) {
	b := h.config.Bus
	if node == b.Node() {
		return func() {}
	}
	ifItIs := func(other []byte) {
		if string(other) == node {
			lost()
		}
	}
	gone, itMissed, weMissed := b.Subscribe(bus.Gone, ifItIs), b.Subscribe(rollCallTopic, ifItIs), b.Subscribe(bus.Missed, func([]byte) { lost() })
	return func() { gone(); itMissed(); weMissed() }
}

func (d *directory) rosterOf(node string) roster {
	d.mu.RLock()
	defer d.mu.RUnlock()
	r, places := roster{Node: node}, map[*sharedCatalogue]int{}
	for _, entries := range d.tabs {
		for _, e := range entries {
			if e.tab.node != node {
				continue
			}
			if e.catalogue != nil && places[e.catalogue] == 0 {
				r.Catalogues = append(r.Catalogues, json.RawMessage(e.catalogue.text))
				places[e.catalogue] = len(r.Catalogues)
			}
			tab := e.tab
			tab.Catalogue = page.Catalogue{Tools: []page.Tool{}}
			r.Tabs = append(r.Tabs, rosterTab{tab, places[e.catalogue]})
		}
	}
	return r
}

// replace makes a node's tabs those of its roster, and returns the users who have
// one that is new or offers something new.
func (d *directory) replace(r roster) (news []auth.Subject) {
	d.mu.Lock()
	defer d.mu.Unlock()
	known := map[string]*entry{}
	for _, entries := range d.tabs {
		for _, e := range entries {
			if e.tab.node == r.Node {
				known[e.tab.Connection] = e
			}
		}
	}
	for _, listed := range r.Tabs {
		tab, was := listed.Tab, known[listed.Tab.Connection]
		if other := d.tabs[tab.Subject][tab.ID]; other != nil && other.tab.node != r.Node && other.tab.ConnectedAt.After(tab.ConnectedAt) {
			continue // it has reconnected elsewhere
		}
		var offered json.RawMessage
		if listed.Catalogue > 0 && listed.Catalogue <= len(r.Catalogues) {
			offered = r.Catalogues[listed.Catalogue-1]
		}
		if delete(known, tab.Connection); was != nil && was.catalogue == d.catalogues[string(offered)] && (was.catalogue == nil) == (offered == nil) {
			d.update(presence{Tab: tab})
			continue
		}
		d.update(presence{Tab: tab, Node: r.Node, Joined: true})
		d.update(presence{Tab: tab, Catalogue: offered})
		news = append(news, tab.Subject)
	}
	for connection, e := range known {
		d.update(presence{Tab: Tab{ID: e.tab.ID, Subject: e.tab.Subject, Connection: connection}, Left: true})
	}
	return news
}
