// Package pages holds the sockets of connected tabs, which speak package wire. It
// stores their receipts, knows what each offers, and lets the server call them.
//
// Callers never touch a socket: tabs are announced, called and heard from over
// the bus.
package pages

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

const (
	// Topic announces that a tab came, went, moved or changed its catalogue.
	Topic = "tabs"
	// FlowsTopic carries an app's name after its hosted flows change.
	FlowsTopic = "hosted-flows"

	offersTopic = "tab-offers" // a subject, as JSON
)

// toTab carries frames for one socket, and fromTab its answers. An empty message
// on either says that the connection is over.
func toTab(connection string) string   { return "to-tab/" + connection }
func fromTab(connection string) string { return "from-tab/" + connection }

// Config is what a Hub needs.
type Config struct {
	Auth     *auth.Service
	Receipts *receipts.Ledger
	Bus      bus.Bus
	Log      *slog.Logger
	// HostedFlows returns an app's active page flows. If it is nil there are none.
	HostedFlows func(ctx context.Context, app string) ([]page.Flow, error)
	Observer    Observer
}

// Observer is told what the tabs on this node declare and report. It must not block.
type Observer interface {
	Declared(app string, catalogue page.Catalogue)
	Received(app string, receipt json.RawMessage)
}

// Hub accepts tabs, and finds and calls them.
type Hub struct {
	config      Config
	directory   directory
	lanes       lanes
	flowPushes  pump[flowPush]
	appChanges  pump[string]
	rollCalls   pump[struct{}]
	unsubscribe []func()
	announcing  sync.RWMutex // keeps a roster from overtaking newer news, and the reverse

	ctx     context.Context // ends when the sockets are cut off
	cutOff  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	sockets map[*socket]string // to the app of its token, once that is known
	closed  bool
}

// NewHub returns a Hub that runs until Close.
func NewHub(config Config) *Hub {
	h := &Hub{config: config, sockets: map[*socket]string{}}
	h.directory.tabs, h.directory.catalogues = map[auth.Subject]map[string]*entry{}, map[string]*sharedCatalogue{}
	h.directory.brought, h.lanes.users = map[auth.Subject]int{}, map[auth.Subject]*lane{}
	h.ctx, h.cutOff = context.WithCancel(context.Background())
	h.flowPushes.handle, h.appChanges.handle = h.pushFlows, h.recheckOrigins
	h.unsubscribe = []func(){
		config.Bus.Subscribe(Topic, h.hear),
		config.Bus.Subscribe(FlowsTopic, func(app []byte) { h.flowPushes.push(flowPush{app: string(app)}, 0) }),
		config.Bus.Subscribe(auth.AppsTopic, func(app []byte) { h.appChanges.push(string(app), 0) }),
	}
	h.joinCluster()
	return h
}

func (h *Hub) hear(payload []byte) {
	var p presence
	if err := json.Unmarshal(payload, &p); err != nil {
		h.config.Log.Error("unreadable news of a tab", "error", err)
		return
	}
	h.directory.apply(p)
}

// Close tells every tab that the server is going, and waits until the receipts
// that were read are stored.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.closed = true
	for s := range h.sockets {
		s.close(websocket.StatusGoingAway, "the server is shutting down")
	}
	h.mu.Unlock()
	patience := time.AfterFunc(500*time.Millisecond, h.cutOff)
	h.running.Wait()
	patience.Stop()
	for _, cancel := range h.unsubscribe {
		cancel()
	}
	h.flowPushes.stop()
	h.appChanges.stop()
	h.rollCalls.stop()
	h.cutOff()
	return nil
}

// socketsOf returns this node's sockets of an app.
func (h *Hub) socketsOf(app string) (found []*socket) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for s, its := range h.sockets {
		if its == app {
			found = append(found, s)
		}
	}
	return found
}

// Tab returns one of a user's tabs, if it is connected.
func (h *Hub) Tab(_ context.Context, user auth.Subject, id string) (Tab, bool) {
	return h.directory.get(user, id)
}

// Pick returns the preferred tab if it is connected, and otherwise the user's
// last-focused tab that offers action. An empty action suits any tab.
func (h *Hub) Pick(_ context.Context, user auth.Subject, preferred, action string) (Tab, bool) {
	if tab, ok := h.directory.get(user, preferred); ok {
		return tab, true
	}
	return h.directory.lastFocused(user, action)
}

// List returns the tabs that the context's principal may see, the last to connect
// first, and how many match on all pages.
func (h *Hub) List(ctx context.Context, f Filter) (tabs []Tab, total int) {
	return h.directory.list(auth.From(ctx), f)
}

// OnOffer calls wake when a user's tab connects, changes its catalogue or delivers
// the receipt of a call. Wake must neither block nor write to the store.
func (h *Hub) OnOffer(wake func(auth.Subject)) (cancel func()) {
	return h.config.Bus.Subscribe(offersTopic, func(payload []byte) {
		var user auth.Subject
		if json.Unmarshal(payload, &user) == nil {
			wake(user)
		}
	})
}

// encode is for values whose parts were all decoded from JSON or are plain text,
// and so cannot fail to encode.
func encode(v any) []byte {
	text, _ := json.Marshal(v)
	return text
}
