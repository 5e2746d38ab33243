// Package bridge is the language between the engine and its host, in JSON. The
// host hands the engine one [Message] and gets back the [Commands] to carry
// out. The engine never calls the host, so no code of the page runs while the
// module is on the stack.
//
// The host reports facts and the engine judges them. wasm/host/src/bridge.ts
// mirrors these types.
package bridge

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A Message is all that the host hands over at once. Most are short replies, so
// what every message has stays out of the JSON, which is slow inside the module.
type Message struct {
	// Now is the host's clock, in Unix milliseconds. The engine has no other.
	Now float64
	// SameTurn is set when no task of the page's has run since the last message.
	SameTurn bool
	// Changes holds any [Changes] as JSON. They are applied first.
	Changes []byte
	// ReplyTo is the ID of the request that this answers, or 0.
	ReplyTo int
	// Body is JSON: the reply's value, if it has one, or else an [Event].
	Body []byte
}

// Decode returns the message's changes, and its event. Either may be nil.
func (m Message) Decode() (changes *Changes, event *Event, err error) {
	if len(m.Changes) > 0 {
		changes = &Changes{}
		err = json.Unmarshal(m.Changes, changes)
	}
	if m.ReplyTo == 0 && err == nil {
		event = &Event{}
		err = json.Unmarshal(m.Body, event)
	}
	return changes, event, err
}

// EventType says what happened, and so which fields of an [Event] are set.
type EventType string

// The events.
const (
	Start    EventType = "start"    // Setup
	Execute  EventType = "execute"  // Ticket, Call
	Cancel   EventType = "cancel"   // Ticket
	Describe EventType = "describe" // Ticket, Query
	Reset    EventType = "reset"
	Failed   EventType = "failed"  // a request: ID, Text
	Tick     EventType = "tick"    // the timer fired
	Flush    EventType = "flush"   // nothing but the changes of its message
	Online   EventType = "online"  // the network may be back
	Leaving  EventType = "leaving" // the document is about to go
	Opened   EventType = "opened"
	Frame    EventType = "frame"  // Text
	Closed   EventType = "closed" // Code, Text
)

// An Event is one thing that happened in the page.
type Event struct {
	Type EventType `json:"type"`
	ID   int       `json:"id,omitempty"`
	// Ticket names a promise that the host holds, to be settled by Resolve.
	Ticket string     `json:"ticket,omitempty"`
	Call   *Call      `json:"call,omitempty"`
	Query  page.Query `json:"query,omitzero"`
	Setup  *Setup     `json:"setup,omitempty"`
	Code   int        `json:"code,omitempty"`
	Text   string     `json:"text,omitempty"`
}

// Setup is what the engine starts with.
type Setup struct {
	App string `json:"app"`
	// Sync is whether there is a server. Without one, User scopes what is stored.
	Sync bool   `json:"sync"`
	User string `json:"user,omitempty"`
	// Session is the last that this tab saved, in this document or the one before.
	Session Session `json:"session"`
	// Navigated is set when a link, form or script led here, and not a reload
	// or the Back button.
	Navigated bool `json:"navigated,omitempty"`
}

// A Session lasts as long as its tab. A duplicate of the tab starts without it.
type Session struct {
	Tab   string `json:"tab,omitempty"`
	Owner string `json:"owner,omitempty"`
	// Salt keeps a stored digest from giving away a short credential.
	Salt string `json:"salt,omitempty"`
	// Grants maps each tool that the person has allowed to the version allowed.
	Grants map[string]string `json:"grants,omitempty"`
}

// A Call is one use of execute.
type Call struct {
	Action string `json:"action"`
	// Args should be an object; anything else gets a receipt that says so.
	Args json.RawMessage `json:"args,omitempty"`
	// Unreadable says why the arguments could not be turned into JSON.
	Unreadable string `json:"unreadable,omitempty"`
	CallID     string `json:"callId,omitempty"`
	// Via names a caller outside the app's own code.
	Via string `json:"via,omitempty"`
	// Progress asks for a Step command as each step starts and ends.
	Progress bool `json:"progress,omitempty"`
}

// Changes holds what the page declared, withdrew or altered since the last message.
type Changes struct {
	Declared  []Declared `json:"declared,omitempty"`
	Withdrawn []string   `json:"withdrawn,omitempty"`
	Records   []Record   `json:"records,omitempty"`
	// State maps a key to its value as JSON text, or to "" once it is withdrawn.
	State map[string]string `json:"state,omitempty"`
	// Regions and Checks are whole lists of names, when either has changed.
	Regions *[]string `json:"regions,omitempty"`
	Checks  *[]string `json:"checks,omitempty"`
	Place   *Place    `json:"place,omitempty"`
}

// Declared is one declaration, or many rows that differ only in their id.
type Declared struct {
	IDs  []string `json:"ids"`
	Flow bool     `json:"flow,omitempty"`
	// Spec is a [page.Flow] without its id, as the developer wrote it.
	Spec  json.RawMessage `json:"spec"`
	Hooks page.Hooks      `json:"hooks,omitempty"`
	// Unreadable says why the declaration could not be turned into JSON.
	Unreadable string `json:"unreadable,omitempty"`
}

// A Record is a [page.Record] whose fields stay JSON text until someone reads them.
type Record struct {
	ID        string `json:"id"`
	Label     string `json:"label,omitempty"`
	Region    string `json:"region,omitempty"`
	Fields    string `json:"fields,omitempty"`
	Withdrawn bool   `json:"withdrawn,omitempty"`
}

// A Place is where the tab is.
type Place struct {
	Origin string `json:"origin"`
	// Route is the path, query and fragment.
	Route   string `json:"route"`
	Title   string `json:"title"`
	Focused bool   `json:"focused"`
}
