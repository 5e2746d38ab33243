package engine_test

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

type args = map[string]any

// A tab is one document with its engine, and stands in for the host.
type tab struct {
	*browser
	handle handler
	setup  bridge.Setup
	dead   bool
	// killed also loses the writes that had not committed.
	killed  bool
	inbox   []bridge.Message
	pumping bool
	changes bridge.Changes
	timer   int

	// The page.
	controls map[string]*control
	retired  map[string]*control
	checks   map[string]func() bridge.Verdict
	sight    bridge.Sight
	activity bridge.Activity
	idleMs   float64
	watcher  int
	// The person. A nil answer never comes.
	answer   *bridge.Answer
	thinksMs float64
	secrets  map[string]string
	// The server.
	token    string
	serverUp bool
	acking   bool

	// What the engine has done.
	ready        bool
	dispatched   []string
	acts         []bridge.Act
	reached      string
	questions    []bridge.Question
	prompts      []bridge.Prompt
	warnings     []string
	progress     []page.Progress
	receipts     []page.Receipt
	sent         []wire.Message
	connects     []float64
	link         bridge.Link
	results      map[string]page.Receipt
	descriptions map[string]page.Description
	aborted      int
}

// A control is a declaration's functions and element.
type control struct {
	// target is nil for an element that is always ready.
	target func() bridge.Target
	// do is the handler or the element's reaction. One that hangs never answers.
	do    func(args) (any, error)
	hangs bool
	// takes is how many milliseconds pass before it answers.
	takes float64
	// hooks holds the other functions by path. An error is a throw.
	hooks   map[string]func(input any) any
	value   *string
	handler bool
	record  bool
}

// open starts a document, after prepare has declared what it has.
func (b *browser) open(prepare ...func(*tab)) *tab {
	t := &tab{
		browser: b, handle: b.newEngine(), idleMs: 1, thinksMs: 10, answer: &bridge.Answer{Approved: true},
		controls: map[string]*control{}, retired: map[string]*control{}, checks: map[string]func() bridge.Verdict{},
		results: map[string]page.Receipt{}, descriptions: map[string]page.Description{},
	}
	t.setup.App = "shop"
	t.navigate("/orders")
	for _, step := range prepare {
		step(t)
	}
	t.send(bridge.Event{Type: bridge.Start, Setup: &t.setup})
	b.until("the engine was ready", func() bool { return t.ready })
	return t
}

// close ends the document. Unless it was killed, the engine hears of it first.
func (t *tab) close() {
	if !t.killed {
		t.send(bridge.Event{Type: bridge.Leaving})
	}
	t.dead = true
	maps.DeleteFunc(t.locks, func(_ string, holder *tab) bool { return holder == t })
}

// reload opens the tab's next document.
func (t *tab) reload(prepare ...func(*tab)) *tab {
	t.close()
	t.pass(20)
	return t.open(append([]func(*tab){func(next *tab) { next.setup.Session = t.setup.Session }}, prepare...)...)
}

func (t *tab) declare(id string, flow bool, spec string, c *control) *control {
	declared := bridge.Declared{IDs: []string{id}, Flow: flow, Spec: json.RawMessage(spec), Hooks: page.SortedKeys(c.hooks)}
	for hook, has := range map[string]bool{"run": c.handler, "element": !c.handler && !flow, "record": c.record, "available": c.target != nil} {
		if has {
			declared.Hooks = append(declared.Hooks, hook)
		}
	}
	t.controls[id] = c
	t.changes.Declared = append(t.changes.Declared, declared)
	t.changed()
	return c
}

// action declares an action with a handler that does nothing, or that of the control.
func (t *tab) action(id, spec string, c ...*control) *control {
	return t.declare(id, false, spec, append(c, &control{handler: true})[0])
}

func (t *tab) flow(id, spec string, c ...*control) {
	t.declare(id, true, spec, append(c, &control{})[0])
}

// steps declares a flow of plain steps.
func (t *tab) steps(id string, actions ...string) {
	t.flow(id, `{"steps":[{"action":"`+strings.Join(actions, `"},{"action":"`)+`"}]}`)
}

func (t *tab) withdraw(ids ...string) {
	for _, id := range ids {
		t.retired[id] = t.controls[id]
		delete(t.controls, id)
	}
	t.changes.Withdrawn = append(t.changes.Withdrawn, ids...)
	t.changed()
}

func (t *tab) setState(key string, value any) {
	if t.changes.State == nil {
		t.changes.State = map[string]string{}
	}
	t.changes.State[key] = toJSON(value)
	t.changed()
}

func (t *tab) setRecord(id string, fields args) {
	t.changes.Records = append(t.changes.Records, bridge.Record{ID: id, Fields: toJSON(fields), Withdrawn: fields == nil})
	t.changed()
}

func (t *tab) navigate(route string) {
	t.changes.Place = &bridge.Place{Origin: "https://shop.example", Route: route}
}

// changed wakes whoever watches the page.
func (t *tab) changed() {
	if id := t.watcher; id != 0 {
		t.watcher = 0
		t.after(0, func() { t.reply(id, nil) })
	}
}

// start makes a call, and returns the function that waits for its receipt.
func (t *tab) start(call bridge.Call) (ticket string, receipt func() page.Receipt) {
	ticket = "ticket" + strconv.Itoa(len(t.results)) + "@" + strconv.FormatFloat(t.now, 'f', 3, 64)
	t.results[ticket] = page.Receipt{}
	t.send(bridge.Event{Type: bridge.Execute, Ticket: ticket, Call: &call})
	return ticket, func() page.Receipt {
		t.t.Helper()
		t.until(call.Action+" got its receipt", func() bool { return t.results[ticket].ID != "" })
		return t.results[ticket]
	}
}

func (t *tab) call(call bridge.Call) page.Receipt {
	t.t.Helper()
	_, receipt := t.start(call)
	return receipt()
}

func callOf(action string, given args) bridge.Call {
	return bridge.Call{Action: action, Args: json.RawMessage(toJSON(given))}
}

func (t *tab) execute(action string, given args) page.Receipt {
	t.t.Helper()
	return t.call(callOf(action, given))
}

func resumeOf(failed page.Receipt) bridge.Call {
	return callOf(page.ResumeAction, args{"runId": failed.Error.Resume.RunID})
}

func (t *tab) describe(query page.Query) page.Description {
	ticket := "describe" + strconv.Itoa(len(t.descriptions))
	t.send(bridge.Event{Type: bridge.Describe, Ticket: ticket, Query: query})
	t.until("the page was described", func() bool { return t.descriptions[ticket].Actions != nil })
	return t.descriptions[ticket]
}

// tool returns the tool as describe gives it, with no ID if it is absent.
func (t *tab) tool(id string) page.Tool {
	for _, tool := range t.describe(page.Query{}).Actions {
		if tool.ID == id {
			return tool
		}
	}
	return page.Tool{}
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
