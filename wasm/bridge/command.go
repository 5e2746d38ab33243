package bridge

import (
	"encoding/json"
	"strconv"

	"github.com/stepwell-run/stepwell/flows/page"
)

// Commands lists what the host is to do, in order. As JSON, each is an array of
// its Op, an ID and what it takes. One whose ID is not 0 is a request: the host
// replies to it, at once or later.
type Commands struct{ list []byte }

// Add appends a command, which takes the JSON value with, or nothing if that is nil.
func (c *Commands) Add(op Op, id int, with json.RawMessage) {
	separator := `,["`
	if len(c.list) == 0 {
		separator = `[["`
	}
	c.list = append(append(append(c.list, separator...), op...), `",`...)
	c.list = strconv.AppendInt(c.list, int64(id), 10)
	if with != nil {
		c.list = append(append(c.list, ','), with...)
	}
	c.list = append(c.list, ']')
}

// Take empties the list and returns it as JSON, which is valid until the next Add.
func (c *Commands) Take() []byte {
	if len(c.list) == 0 {
		return []byte("[]")
	}
	taken := append(c.list, ']')
	c.list = taken[:0]
	return taken
}

// Op names a command.
type Op string

// The requests, each with what it takes and what it answers.
const (
	Begin    Op = "begin"    // → Sight; starts to watch the page for an operation
	Look     Op = "look"     // → Sight
	Probe    Op = "probe"    // Aim → Target
	Dispatch Op = "dispatch" // Act → Outcome; starts to track what the page does next
	Idle     Op = "idle"     // → Activity, once the framework has committed
	Busy     Op = "busy"     // → Activity, at once
	Watch    Op = "watch"    // → nothing, at the next change in the page
	Read     Op = "read"     // Act → Reading
	Test     Op = "test"     // Hook → Verdict
	Options  Op = "options"  // Hook → the first options, and any that equal its Input
	Preview  Op = "preview"  // Hook → labelled values, passed on to Approve
	Result   Op = "result"   // Hook → Outcome
	Match    Op = "match"    // Pattern → bool
	Region   Op = "region"   // a region's id → page.Region, or null while it is hidden
	Approve  Op = "approve"  // Question → Answer
	Secrets  Op = "secrets"  // Prompt → the values by name, or null if refused
	Token    Op = "token"    // → string
	Lock     Op = "lock"     // Claim → bool
	Write    Op = "write"    // Batch → nothing; fails when it was kept only in memory
	Load     Op = "load"     // Range → []Entry, in key order
)

// The commands that get no answer.
const (
	End        Op = "end"        // the operation is over
	Abort      Op = "abort"      // the ID of a request that nobody waits for any more
	Timer      Op = "timer"      // milliseconds until the next Tick; replaces the last
	Hold       Op = "hold"       // the name of a lock that nobody else can have yet
	Unlock     Op = "unlock"     // a lock's name
	Save       Op = "save"       // Session
	Connect    Op = "connect"    // the socket's path; replaces any other socket
	Send       Op = "send"       // a wire.Message
	Disconnect Op = "disconnect" // nothing more is heard from that socket
	Ready      Op = "ready"      // what earlier documents left has been recovered
	Finish     Op = "finish"     // Finished
	Resolve    Op = "resolve"    // Resolved
	Step       Op = "step"       // Stepped
	Change     Op = "change"     // the tools have changed
	Connection Op = "connection" // Link
	Warn       Op = "warn"       // text for the developer
)

// An Aim names the action to probe.
type Aim struct {
	Action string `json:"action"`
	// Reach scrolls the element into view and looks for what covers or moves it.
	Reach bool `json:"reach,omitempty"`
	// Options asks for the options of a select.
	Options bool `json:"options,omitempty"`
}

// An Act is an action to perform or to read back.
type Act struct {
	Action      string         `json:"action"`
	Primitive   page.Primitive `json:"primitive,omitempty"`
	Args        map[string]any `json:"args,omitempty"`
	OperationID string         `json:"operationId,omitempty"`
	// Label is shown to the person beside the element.
	Label string `json:"label,omitempty"`
	// Handoff only points at the element, until the next Dispatch or End.
	Handoff bool `json:"handoff,omitempty"`
}

// A Hook names a function of the page: the one at Path in Action's declaration,
// or the named Check.
type Hook struct {
	Action string `json:"action,omitempty"`
	Path   string `json:"path,omitempty"`
	Check  string `json:"check,omitempty"`
	Input  any    `json:"input"`
	// Since is the command after which evidence for the Check must have appeared: Begin, Dispatch or none.
	Since Op `json:"since,omitempty"`
}

// A CheckInput is what a check or a failWhen is called with.
type CheckInput struct {
	Args   map[string]any `json:"args"`
	Params map[string]any `json:"params"`
}

// A Pattern is a regular expression and the text to try it on.
type Pattern struct {
	Pattern string `json:"pattern"`
	Text    string `json:"text"`
}

// A Question asks the person to approve an operation or a step.
type Question struct {
	Action  string          `json:"action"`
	Desc    string          `json:"desc"`
	Kind    page.Risk       `json:"kind"`
	Args    []Labelled      `json:"values"`
	RawArgs map[string]any  `json:"args"`
	Preview json.RawMessage `json:"preview,omitempty"`
	Steps   []PlannedStep   `json:"steps,omitempty"`
	// Within is the flow that is already running, when a step asks.
	Within   string `json:"within,omitempty"`
	Resuming bool   `json:"resuming,omitempty"`
	Via      string `json:"via,omitempty"`
	// CanRemember offers to allow the tool for the rest of the tab's life.
	CanRemember bool `json:"canRemember"`
}

// Labelled is a value with the words that a person knows it by.
type Labelled struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// A PlannedStep is one line of a [Question].
type PlannedStep struct {
	Action string         `json:"action"`
	Desc   string         `json:"desc,omitempty"`
	Args   map[string]any `json:"args,omitempty"`
	Kind   page.Risk      `json:"kind"`
	Depth  int            `json:"depth"`
	Done   bool           `json:"done,omitempty"`
}

// A Prompt asks the person for the values of secret params.
type Prompt struct {
	Action string       `json:"action"`
	Desc   string       `json:"desc"`
	Params []page.Param `json:"params"`
}

// A Claim asks for a lock that all tabs of the origin share.
type Claim struct {
	Name string `json:"name"`
	// Wait queues for the lock, where otherwise the answer would be false.
	Wait bool `json:"wait,omitempty"`
}

// A Batch is one transaction, applied in the order of its fields.
type Batch struct {
	Move []Move `json:"move,omitempty"`
	// Clear deletes every key with one of these prefixes.
	Clear  []string `json:"clear,omitempty"`
	Delete []string `json:"delete,omitempty"`
	Put    []Entry  `json:"put,omitempty"`
}

// A Move replaces one prefix of the stored keys by another.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// An Entry is one stored value.
type Entry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
	// Expires is when the host may delete it, in Unix milliseconds; never when 0.
	Expires float64 `json:"expires,omitempty"`
}

// A Range selects stored entries: the Keys if there are any, else all with the Prefix.
type Range struct {
	Keys     []string `json:"keys,omitempty"`
	Prefix   string   `json:"prefix,omitempty"`
	KeysOnly bool     `json:"keysOnly,omitempty"`
}

// Finished hands a receipt to those who wait for it.
type Finished struct {
	Tickets []string        `json:"tickets"`
	Receipt json.RawMessage `json:"receipt"`
	// Replayed marks a stored receipt, which listeners have already had.
	Replayed bool `json:"replayed,omitempty"`
}

// Resolved answers a Describe event.
type Resolved struct {
	Ticket      string           `json:"ticket"`
	Description page.Description `json:"description"`
}

// Stepped reports progress to the callers of a flow.
type Stepped struct {
	Tickets []string      `json:"tickets"`
	CallID  string        `json:"callId,omitempty"`
	Step    page.Progress `json:"step"`
}

// A Link is the state of the connection to the server.
type Link struct {
	Connected bool   `json:"connected"`
	Reason    string `json:"reason,omitempty"`
}
