// Package engine makes every decision of the browser runtime: what may run, when
// the person is asked, when a wait is over, what a receipt says, what is stored
// and when it is sent. It does no I/O and never sleeps: it turns each
// [bridge.Message] into commands for its host.
package engine

import (
	"bytes"
	"encoding/json"
	"errors"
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
	commands bridge.Commands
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

// Handle takes one message and returns the commands that follow from it, as JSON
// that is valid until the next call. A message that it cannot read changes
// nothing, and gives a warning.
func (e *Engine) Handle(m bridge.Message) []byte {
	changes, event, err := m.Decode()
	if err != nil {
		e.tell(bridge.Warn, "the runtime could not read a message from its host: "+err.Error())
		return e.commands.Take()
	}
	if m.Now > e.now {
		e.now = min(m.Now, endOfTime)
	}
	if !m.SameTurn {
		e.turn++
	}
	e.apply(changes)
	if event != nil {
		e.route(*event)
	} else {
		e.answer(m.ReplyTo, bytes.Clone(m.Body), nil)
	}
	e.runTasks()
	return e.commands.Take()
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
	case bridge.Failed:
		e.answer(event.ID, nil, errors.New(event.Text))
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
		e.setup.Session.Tab, e.setup.Session.Salt = newID("tab"), newID("salt")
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
func (e *Engine) tell(op bridge.Op, with any) { e.command(op, 0, with) }

func (e *Engine) command(op bridge.Op, id int, with any) {
	if with == nil {
		e.commands.Add(op, id, nil)
	} else {
		e.commands.Add(op, id, encode(with))
	}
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
