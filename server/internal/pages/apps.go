package pages

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stepwell-run/stepwell/flows/wire"
)

// flowPush asks that an app's hosted flows be sent to one socket, or if that is
// nil to all of the app's. One pump reads and sends them all, so that an older
// list can never overtake a newer one.
type flowPush struct {
	app string
	to  *socket
}

func (h *Hub) pushFlows(pushes []flowPush) {
	if h.config.HostedFlows == nil {
		return
	}
	targets := map[string][]*socket{}
	for _, push := range pushes {
		if push.to != nil {
			targets[push.app] = append(targets[push.app], push.to)
		} else {
			targets[push.app] = h.socketsOf(push.app)
		}
	}
	for app, sockets := range targets {
		frame, err := h.flowsFrame(app)
		if err != nil {
			h.config.Log.Error("cannot send hosted flows to tabs", "app", app, "error", err)
			continue
		}
		for _, s := range sockets {
			if s.welcomed.Load() { // one that is still joining will ask for itself
				s.send(frame)
			}
		}
	}
}

func (h *Hub) flowsFrame(app string) ([]byte, error) {
	flows, err := h.config.HostedFlows(h.ctx, app)
	if err != nil {
		return nil, err
	}
	frame, err := json.Marshal(wire.Message{Type: wire.Flows, Flows: flows})
	if len(frame) > wire.MaxFrameBytes {
		return nil, fmt.Errorf("together they are %d bytes, and the limit is %d", len(frame), wire.MaxFrameBytes)
	}
	return frame, err
}

// recheckOrigins closes the sockets whose origin their app no longer lists.
func (h *Hub) recheckOrigins(names []string) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		app, lookup := h.config.Auth.App(h.ctx, name)
		for _, s := range h.socketsOf(name) {
			if lookup != nil {
				s.fail(lookup)
			} else if err := app.Allow(s.origin); err != nil {
				s.fail(err)
			}
		}
	}
}
