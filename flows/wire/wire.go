// Package wire is the protocol between a tab and the server: one JSON [Message]
// in each text frame of a websocket at [Path].
//
// The tab opens with Hello, and the server answers Welcome or closes with one
// of the Close codes and a reason that a developer can act on. After that either
// side may send at any time.
package wire

import (
	"encoding/json"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

const (
	// Protocol is the version that Hello names.
	Protocol = 1
	// Path is where the server accepts tabs, below its public URL.
	Path = "/api/socket"
	// MaxFrameBytes bounds a frame in either direction.
	MaxFrameBytes = 4 << 20
	// HeartbeatSeconds is how often a tab pings. Browsers slow a hidden tab's
	// timers to one a minute, so the server waits several minutes before it gives up.
	HeartbeatSeconds = 20
)

// Type says which fields of a [Message] are set.
type Type string

// From the tab.
const (
	// Hello has Protocol, App, Token, Tab and Place. A tab keeps its id across
	// reloads and page loads, so a Hello replaces that user's older socket of the same Tab.
	Hello Type = "hello"
	// Catalogue has the whole Catalogue. It follows Welcome, and is sent again on each change.
	Catalogue Type = "catalogue"
	// Moved has the new Place, after a change of route or focus.
	Moved Type = "moved"
	// Receipt has ID (the receipt's), Receipt and perhaps Unattributed. The tab
	// sends it again on each connection until it gets an Ack or a Reject.
	Receipt Type = "receipt"
	// Dropped has ID and Count: how many receipts a full outbox lost. It is
	// acknowledged like a Receipt, and counts once for each ID.
	Dropped Type = "dropped"
	// Progress has the ID of a Call, and a Step.
	Progress Type = "progress"
	// Result answers a Call (with Receipt) or a Describe (with Description), by
	// its ID. This receipt is whole; the copy to store comes as a Receipt
	// message, whose callId is the Call's ID.
	Result Type = "result"
	// Ping asks for a Pong.
	Ping Type = "ping"
)

// From the server.
const (
	// Welcome accepts the tab.
	Welcome Type = "welcome"
	// Ack has the IDs of receipts that are now on disk.
	Ack Type = "ack"
	// Reject has the ID of a receipt that will never be accepted, and the Reason.
	Reject Type = "reject"
	// Flows has all the Flows that the server hosts for the app, and replaces the earlier ones.
	Flows Type = "flows"
	// Call has ID and Call. The ID is the callId: sending it again, on any later
	// socket of that tab, joins the running call or gives its stored receipt.
	Call Type = "call"
	// Cancel has the ID of a Call, which still gets its Result.
	Cancel Type = "cancel"
	// Describe has ID and perhaps a Query.
	Describe Type = "describe"
	// Pong answers a Ping.
	Pong Type = "pong"
)

// The codes with which the server closes a socket.
const (
	CloseBadFrame = 4400 // not JSON, an unknown type, or no Hello first
	CloseToken    = 4401 // unknown, expired or revoked: the tab asks its app for another
	CloseOrigin   = 4403 // the page's origin or app is not the token's
	CloseTooLarge = 4413 // a frame over MaxFrameBytes
	CloseProtocol = 4426 // a version that the server does not speak
)

// A Message is one frame.
type Message struct {
	Type Type   `json:"type"`
	ID   string `json:"id,omitempty"`

	Protocol int    `json:"protocol,omitempty"`
	App      string `json:"app,omitempty"`
	Token    string `json:"token,omitempty"`
	Tab      string `json:"tab,omitempty"`
	Place    *Place `json:"place,omitempty"`

	Catalogue *page.Catalogue `json:"catalogue,omitempty"`
	// Receipt is a [page.Receipt]. It is decoded apart from the frame, so that a
	// bad one is rejected alone.
	Receipt json.RawMessage `json:"receipt,omitempty"`
	// Unattributed marks a receipt from a document that closed before it had a
	// token. Nobody knows whose it is, so it is stored for the app with no user.
	Unattributed bool              `json:"unattributed,omitempty"`
	Count        int               `json:"count,omitempty"`
	Step         *page.Progress    `json:"step,omitempty"`
	Description  *page.Description `json:"description,omitempty"`

	IDs    []string    `json:"ids,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Flows  []page.Flow `json:"flows,omitempty"`
	Call   *Request    `json:"call,omitempty"`
	Query  *page.Query `json:"query,omitempty"`
}

// A Place says where a tab is.
type Place struct {
	// URL has no query or fragment, which may hold credentials.
	URL     string `json:"url"`
	Title   string `json:"title"`
	Focused bool   `json:"focused"`
}

// A Request asks a tab to run an action or flow, or [page.ResumeAction].
type Request struct {
	Action string         `json:"action"`
	Args   map[string]any `json:"args,omitempty"`
	// Flow is run in place of whatever the tab knows as Action: a run sends the
	// version that it pinned.
	Flow *page.Flow `json:"flow,omitempty"`
	// Ask makes the tab ask the person even where it would not. Nothing that the
	// server sends can do the opposite.
	Ask bool `json:"ask,omitempty"`
}

// TokenOwner returns the part of a page token before its dot. The server makes
// that part the same for all page tokens of one app, tenant and user, and
// different for any other, so a tab knows whose journal and outbox to open
// without reaching the server. It proves nothing.
func TokenOwner(token string) (owner string, ok bool) {
	owner, _, ok = strings.Cut(token, ".")
	return owner, ok && owner != ""
}
