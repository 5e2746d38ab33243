package engine

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// receive acts on one frame from the server. A type that it does not know is
// from a newer server, and is passed over.
func (t *task) receive(a *account, frame string) {
	var message wire.Message
	if err := json.Unmarshal([]byte(frame), &message); err != nil {
		t.warn("a frame from the server could not be read: " + err.Error())
		return
	}
	switch message.Type {
	case wire.Welcome:
		t.adoptOrphans(a)
		t.listOutbox(a)
		t.link.connected, t.link.told.revision = a == t.account, -1
		t.learnPrimitives()
		t.sendCatalogue()
		t.announce(bridge.Link{Connected: t.link.connected})
	case wire.Ack:
		t.release(a, message.IDs)
	case wire.Reject:
		t.warn("the server rejected the receipt " + message.ID + ": " + message.Reason)
		t.release(a, []string{message.ID})
	case wire.Flows:
		for _, complaint := range t.registry.host(message.Flows) {
			t.warn(complaint)
		}
	case wire.Call:
		t.takeCall(message)
	case wire.Cancel:
		t.cancel(func(c *call) bool { return c.via == viaServer && c.callID == message.ID })
	case wire.Describe:
		t.spawn(func(t *task) { t.describeForServer(a, message) })
	}
}

func (e *Engine) takeCall(message wire.Message) {
	if message.Call == nil || message.ID == "" {
		e.warn("the server sent a call without an id or an action")
		return
	}
	c := &call{Request: *message.Call, callID: message.ID, via: viaServer, forServer: true}
	if size := len(encode(c.Args)); size > page.MaxArgsBytes {
		c.Args, c.refusal = nil, argsTooLarge(size)
	}
	e.submit(c)
}

func (t *task) describeForServer(a *account, message wire.Message) {
	var query page.Query
	if message.Query != nil {
		query = *message.Query
		query.Developer = false
	}
	if description := t.describe(query); a == t.account {
		t.send(wire.Message{Type: wire.Result, ID: message.ID, Description: &description})
	}
}
