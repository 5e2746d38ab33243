// Package engine makes every decision of the browser runtime: what may run, when
// the person is asked, when a wait is over, what a receipt says, what is stored
// and when it is sent. It does no I/O and never sleeps: it turns each
// [bridge.Event] into commands for its host.
package engine

import (
	"encoding/json"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// An Engine is the runtime of one document. It is not safe for concurrent use.
type Engine struct {
	setup    bridge.Setup
	now      float64
	commands []bridge.Command
	// turn counts the times that the page has had a chance to change.
	turn int

	tasks    []*task
	requests map[int]*request
	lastID   int
	timer    float64

	registry registry
	world    world
	vault    vault
	queue    []*call
	// running is the operation that has the page, if one has.
	running *operation
	account *account
	link    link
	// lastWarning keeps a lasting fault from filling the developer's console.
	lastWarning string
}

// New returns an engine that waits for its Start event.
func New() *Engine {
	return &Engine{requests: map[int]*request{}, timer: never, registry: newRegistry(), world: newWorld()}
}

// Handle takes one event and returns the commands that follow from it, both as
// JSON. An event that it cannot read changes nothing, and gives a warning.
func (e *Engine) Handle(message []byte) []byte {
	e.commands = make([]bridge.Command, 0, 4)
	var event bridge.Event
	if err := json.Unmarshal(message, &event); err != nil {
		e.tell(bridge.Warn, "the runtime could not read a message from its host: "+err.Error())
	} else {
		e.now = max(e.now, min(event.Now, endOfTime))
		if !event.SameTurn {
			e.turn++
		}
		e.apply(event.Changes)
		e.route(event)
		e.runTasks()
	}
	return encode(e.commands)
}

func (e *Engine) route(event bridge.Event) {
	if event.Type == bridge.Start && event.Setup != nil && e.account == nil {
		e.start(*event.Setup)
	}
	if e.account == nil {
		e.tell(bridge.Warn, "the runtime got a message before it was started")
		return
	}
	switch event.Type {
	case bridge.Execute:
		e.execute(event.Ticket, event.Call)
	case bridge.Cancel:
		e.cancel(func(c *call) bool { return c.hasTicket(event.Ticket) })
	case bridge.Describe:
		e.spawn(func(t *task) {
			e.tell(bridge.Resolve, bridge.Resolved{Ticket: event.Ticket, Description: t.describe(event.Query)})
		})
	case bridge.Reset:
		e.reset()
	case bridge.Reply:
		e.answer(event)
	case bridge.Leaving:
		if e.running != nil {
			e.running.checkpoint()
		}
	case bridge.Tick:
		e.timer = never
	case bridge.Online, bridge.Opened, bridge.Frame, bridge.Closed:
		e.link.hear(event)
	}
}

func (e *Engine) start(setup bridge.Setup) {
	e.setup = setup
	if setup.Session.Tab == "" {
		e.setup.Session.Tab = newID("tab")
		e.tell(bridge.Save, e.setup.Session)
	}
	e.openAccount()
	e.spawn((*task).work)
	e.spawn((*task).publish)
	e.spawn(func(t *task) {
		t.awaitRecovery()
		e.tell(bridge.Ready, nil)
	})
	if setup.Sync {
		e.spawn((*task).sync)
	}
}

func (e *Engine) apply(changes *bridge.Changes) {
	if changes != nil {
		for _, problem := range e.registry.apply(changes) {
			e.warn(problem)
		}
		for _, problem := range e.world.apply(changes) {
			e.warn(problem)
		}
	}
}

// tell gives the host a command that needs no answer.
func (e *Engine) tell(op bridge.Op, with any) {
	e.commands = append(e.commands, bridge.Command{Op: op, With: with})
}

func (e *Engine) warn(text string) {
	if text != e.lastWarning {
		e.lastWarning = text
		e.tell(bridge.Warn, e.vault.redact(text))
	}
}

// since returns the milliseconds from start until now, to two decimals.
func (e *Engine) since(start float64) float64 { return math.Round((e.now-start)*100) / 100 }

// encode is for the engine's own values, all of which came from JSON or can be JSON.
func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// newID returns 128 random bits. The generator is ChaCha8, which the Go runtime
// seeds from the host's secure source; crypto/rand would add its weight to the page.
func newID(kind string) string {
	return kind + "_" + strconv.FormatUint(rand.Uint64(), 36) + strconv.FormatUint(rand.Uint64(), 36)
}

// digest tells whether a value has changed, without keeping it.
func digest(data []byte) string {
	hash := fnv.New64a()
	_, _ = hash.Write(data) // never fails
	return strconv.FormatUint(hash.Sum64(), 36)
}
