package engine_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

type command struct {
	Op   bridge.Op
	ID   int
	With json.RawMessage
}

func (c *command) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&c.Op, &c.ID, &c.With})
}

func with[T any](c command) (value T) {
	if err := json.Unmarshal(c.With, &value); err != nil {
		panic(err)
	}
	return value
}

func (t *tab) send(event bridge.Event) { t.post(bridge.Message{Body: []byte(toJSON(event))}) }

func (t *tab) post(message bridge.Message) {
	if t.inbox = append(t.inbox, message); t.pumping {
		return
	}
	t.pumping = true
	for sameTurn := false; len(t.inbox) > 0 && !t.dead; sameTurn = true {
		message, changes := t.inbox[0], t.changes
		t.inbox, t.changes = t.inbox[1:], bridge.Changes{}
		message.Now, message.SameTurn, message.Changes = t.now, sameTurn, []byte(toJSON(changes))
		t.deliver(message)
	}
	t.pumping = false
}

func (t *tab) deliver(message bridge.Message) {
	for _, c := range with[[]command](command{With: t.handle(message)}) {
		if !t.dead {
			t.onPage(c)
			t.inBrowser(c)
			t.onSocket(c)
			t.toApp(c)
		}
	}
}

func (t *tab) reply(id int, value any) {
	if err, failed := value.(error); failed {
		t.send(bridge.Event{Type: bridge.Failed, ID: id, Text: err.Error()})
	} else {
		t.post(bridge.Message{ReplyTo: id, Body: []byte(toJSON(value))})
	}
}

func (t *tab) onPage(c command) {
	switch c.Op {
	case bridge.Begin, bridge.Look:
		t.reply(c.ID, t.sight)
	case bridge.Busy:
		t.reply(c.ID, t.activity)
	case bridge.Idle:
		t.after(t.idleMs, func() { t.reply(c.ID, t.activity) })
	case bridge.Watch:
		t.watcher = c.ID
	case bridge.Probe:
		t.reply(c.ID, t.probe(with[bridge.Aim](c)))
	case bridge.Dispatch:
		t.dispatch(c.ID, with[bridge.Act](c))
	case bridge.Read:
		if control := t.controls[with[bridge.Act](c).Action]; control != nil {
			t.reply(c.ID, bridge.Reading{Value: *control.value})
		} else {
			t.reply(c.ID, bridge.Reading{Gone: true})
		}
	case bridge.Test, bridge.Options, bridge.Preview, bridge.Result:
		t.reply(c.ID, t.callHook(with[bridge.Hook](c)))
	case bridge.Match:
		pattern := with[bridge.Pattern](c)
		t.reply(c.ID, regexp.MustCompile(pattern.Pattern).MatchString(pattern.Text))
	case bridge.Region:
		t.reply(c.ID, page.Region{ID: with[string](c)})
	}
}

func (t *tab) probe(aim bridge.Aim) (target bridge.Target) {
	c := t.controls[aim.Action]
	if aim.Reach {
		t.reached += aim.Action
	}
	if c.target != nil {
		target = c.target()
	}
	if target.Primitive = page.Click; c.value != nil {
		target.Primitive = page.Type
	}
	return target
}

func (t *tab) dispatch(id int, act bridge.Act) {
	t.dispatched, t.acts = append(t.dispatched, act.Action), append(t.acts, act)
	c := t.controls[act.Action]
	if c.value != nil && !act.Handoff {
		*c.value = page.Text(act.Args["text"])
	}
	var outcome bridge.Outcome
	if c.do != nil && !act.Handoff {
		data, err := c.do(act.Args)
		if err != nil {
			t.reply(id, err)
			return
		} else if data != nil {
			outcome.Data = json.RawMessage(toJSON(data))
		}
	}
	if c.takes > 0 {
		t.after(c.takes, func() { t.reply(id, outcome) })
	} else if !c.hangs {
		t.reply(id, outcome)
	}
}

func (t *tab) callHook(hook bridge.Hook) any {
	if check := t.checks[hook.Check]; check != nil {
		return check()
	}
	if c := cmp.Or(t.controls[hook.Action], t.retired[hook.Action]); c != nil && c.hooks[hook.Path] != nil {
		return c.hooks[hook.Path](hook.Input)
	}
	return errors.New("this page does not declare " + hook.Check + hook.Path)
}

func (t *tab) inBrowser(c command) {
	switch c.Op {
	case bridge.Timer:
		t.timer++
		timer := t.timer
		t.after(with[float64](c), func() {
			if timer == t.timer {
				t.send(bridge.Event{Type: bridge.Tick})
			}
		})
	case bridge.Write:
		var outcome any
		if t.full {
			outcome = errors.New("QuotaExceededError")
		}
		t.after(0.5, func() {
			if !t.killed {
				t.write(with[bridge.Batch](c))
			}
			t.reply(c.ID, outcome)
		})
	case bridge.Load:
		if t.unreadable {
			t.reply(c.ID, errors.New("UnknownError"))
		} else {
			t.after(0.5, func() { t.reply(c.ID, t.load(with[bridge.Range](c))) })
		}
	case bridge.Lock:
		t.lock(c.ID, with[bridge.Claim](c))
	case bridge.Hold:
		t.locks[with[string](c)] = t
	case bridge.Unlock:
		delete(t.locks, with[string](c))
	case bridge.Abort:
		t.aborted = with[int](c)
	case bridge.Save:
		t.setup.Session = with[bridge.Session](c)
	}
}

func (t *tab) lock(id int, claim bridge.Claim) {
	switch {
	case t.dead || t.aborted == id:
	case t.locks[claim.Name] == nil:
		t.locks[claim.Name] = t
		t.reply(id, true)
	case claim.Wait:
		t.after(5, func() { t.lock(id, claim) })
	default:
		t.reply(id, false)
	}
}

func (t *tab) onSocket(c command) {
	switch c.Op {
	case bridge.Token:
		if t.token == "" {
			t.reply(c.ID, errors.New("the backend is down"))
		} else {
			t.reply(c.ID, t.token)
		}
	case bridge.Connect:
		t.connects = append(t.connects, t.now)
		t.after(1, func() {
			t.send(bridge.Event{Type: map[bool]bridge.EventType{true: bridge.Opened, false: bridge.Closed}[t.serverUp]})
		})
	case bridge.Send:
		message := with[wire.Message](c)
		t.sent = append(t.sent, message)
		switch {
		case !t.serverUp:
		case message.Type == wire.Hello:
			t.push(wire.Message{Type: wire.Welcome})
		case message.Type == wire.Ping:
			t.push(wire.Message{Type: wire.Pong})
		case t.acking && (message.Type == wire.Receipt || message.Type == wire.Dropped):
			t.push(wire.Message{Type: wire.Ack, IDs: []string{message.ID}})
		}
	}
}

// push sends a frame from the server.
func (t *tab) push(message wire.Message) {
	t.after(1, func() { t.send(bridge.Event{Type: bridge.Frame, Text: toJSON(message)}) })
}

func (t *tab) toApp(c command) {
	switch c.Op {
	case bridge.Approve:
		if t.questions = append(t.questions, with[bridge.Question](c)); t.answer != nil {
			t.after(t.thinksMs, func() { t.reply(c.ID, t.answer) })
		}
	case bridge.Secrets:
		t.prompts = append(t.prompts, with[bridge.Prompt](c))
		t.after(10, func() { t.reply(c.ID, t.secrets) })
	case bridge.Finish:
		finished := with[bridge.Finished](c)
		receipt := with[page.Receipt](command{With: finished.Receipt})
		for _, ticket := range finished.Tickets {
			t.results[ticket] = receipt
		}
		if !finished.Replayed {
			t.receipts = append(t.receipts, receipt)
		}
	case bridge.Resolve:
		resolved := with[bridge.Resolved](c)
		t.descriptions[resolved.Ticket] = resolved.Description
	case bridge.Step:
		t.progress = append(t.progress, with[bridge.Stepped](c).Step)
	case bridge.Connection:
		t.link = with[bridge.Link](c)
	case bridge.Warn:
		t.warnings = append(t.warnings, with[string](c))
	case bridge.Ready:
		t.ready = true
	}
}
