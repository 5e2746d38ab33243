package main

import (
	"encoding/json"
	"fmt"

	"github.com/coder/websocket/wsjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
)

// manyActions plays a tab that declares n actions, and answers each call with n orders.
func manyActions(u *user, name string, n int) []probe {
	t, err := u.connectTab(u.ctx, name, n)
	if u.note(err); u.err != nil {
		return nil
	}
	conn, heard := t.Conn, make(chan wire.Type)
	go func() { // until the server closes
		defer close(heard)
		data := json.RawMessage("[" + orders(n) + "]")
		for {
			var m wire.Message
			if wsjson.Read(u.ctx, conn, &m) != nil {
				return
			} else if m.Type == wire.Pong {
				heard <- m.Type
			} else if m.Type == wire.Call { // a failure here shows as a call that gets no answer
				id := page.NewReceiptID(0)
				receipt, _ := json.Marshal(page.Receipt{OK: true, ID: id, CallID: m.ID, Action: m.Call.Action, Data: data})
				_ = wsjson.Write(u.ctx, conn, wire.Message{Type: wire.Result, ID: m.ID, Receipt: receipt})
				_ = wsjson.Write(u.ctx, conn, wire.Message{Type: wire.Receipt, ID: id, Receipt: receipt})
			}
		}
	}()
	agent, last := u.tokenOf("agent", name), fmt.Sprint("SO-", n-1)
	u.note(u.publish(name, workflow(`{"id": "n0", "type": "page", "action": "action_1"}`, "")))
	return []probe{
		{"socket, declare them", func() {
			u.note(wsjson.Write(u.ctx, conn, wire.Message{Type: wire.Catalogue, Catalogue: catalogueOf(n)}))
			u.note(wsjson.Write(u.ctx, conn, wire.Message{Type: wire.Ping}))
			u.want(string(<-heard), string(wire.Pong), 1)
		}},
		{"MCP, list them", func() { u.want(u.mcp(agent, "", ""), `"name":"action_`, min(n, 490)) }},
		{"MCP, call one that returns as many orders", func() { u.want(u.mcp(agent, "action_1", `{}`), last, 1) }},
		{"HTTP, a run that calls it", func() {
			u.want(u.api("POST /api/flows/"+name+"/runs?wait=60s", fmt.Sprintf(`{"subject": {"app": "shop", "user": %q}}`, name)), last, 1)
		}},
	}
}
