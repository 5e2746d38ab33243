package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

const (
	// heartbeat is how often an idle stream is written to, and its tools looked at unasked.
	heartbeat = 20 * time.Second
	// calm gathers a burst of changes, such as those of a page load, into one notification.
	calm = 200 * time.Millisecond
)

// listen tells the client, for as long as serve runs, when its tools have changed.
// The SDK notifies all sessions of a server, so each listener has a server of its own.
func (x *exchange) listen(out *stream, serve func()) error {
	tabs, leaveTabs := x.watchTabs()
	defer leaveTabs()
	flows, leaveFlows := bus.Signal(x.Bus, catalog.Topic)
	defer leaveFlows()
	known, err := x.digestTools()
	if err != nil {
		return err
	}
	x.protocol = x.newProtocol()

	var watching sync.WaitGroup
	watching.Go(func() {
		beat := time.NewTicker(heartbeat)
		defer beat.Stop()
		for {
			select {
			case <-tabs:
			case <-flows:
			case <-beat.C:
				out.keepAlive()
			case <-x.ctx.Done():
				return
			}
			select {
			case <-time.After(calm):
				known = x.announceChange(known)
			case <-x.ctx.Done():
			}
		}
	})
	serve()
	x.end(nil)
	watching.Wait()
	return nil
}

// announceChange notifies the client unless its tools are still the known ones.
func (x *exchange) announceChange(known [sha256.Size]byte) [sha256.Size]byte {
	now, err := x.digestTools()
	if err != nil || now == known {
		return known
	}
	x.protocol.AddTool(anyTool, callAnyTool) // the SDK's only way to send the notification
	return now
}

func (x *exchange) digestTools() (digest [sha256.Size]byte, err error) {
	tools, err := x.tools()
	if err != nil {
		return digest, err
	}
	text, err := json.Marshal(tools)
	return sha256.Sum256(text), err
}

// serveStandalone serves the GET stream of the older revisions, which the SDK's own
// handler offers only to sessions that it keeps in memory.
func (x *exchange) serveStandalone(w http.ResponseWriter, r *http.Request) {
	transport := &sdk.StreamableServerTransport{SessionID: r.Header.Get(sessionHeader)}
	session, err := x.protocol.Connect(r.Context(), transport, nil)
	if err != nil {
		x.WriteError(w, err)
		return
	}
	defer session.Close()
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	defer context.AfterFunc(x.ctx, stop)()
	transport.ServeHTTP(w, r.WithContext(ctx))
}

// watchTabs signals when one of the caller's tabs changes or delivers a receipt.
func (x *exchange) watchTabs() (news <-chan struct{}, cancel func()) {
	return bus.Signal(&x.tabNews, x.caller.Subject.String())
}
