package engine

import (
	"maps"
	"strconv"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// unclaimed starts the keys of a document that has no token yet.
	unclaimed = "?"
	// identityTimeout is how long anything waits to learn who the user is.
	identityTimeout = 2 * second
)

// An account is everything that belongs to one user of the app in this browser.
// With a server, the page token says who that is. What is done before there is
// a token is kept apart, and becomes the user's if this same document gets one.
type account struct {
	// owner starts every stored key.
	owner string
	known bool
	// loaded is set once storage has been read, or the token has failed to come.
	loaded     bool
	recovering int
	openedAt   float64

	grants  map[string]string
	handles []handle
	outbox  outbox
}

func (a *account) key(name string) string { return a.owner + "/" + name }

func (e *Engine) openAccount() {
	a := &account{owner: unclaimed + newID("doc"), openedAt: e.now, grants: map[string]string{}}
	e.account = a
	e.registry.revision++
	if !e.setup.Sync {
		e.spawn(func(t *task) { t.claim(a, "local-"+digest([]byte(e.setup.User))+strconv.Itoa(len(e.setup.User))) })
	}
}

// claim gives the account its owner, and picks up what that owner left in storage.
func (t *task) claim(a *account, owner string) {
	move := bridge.Move{From: a.key(""), To: owner + "/"}
	a.owner, a.known = owner, true
	if t.setup.Session.Owner == owner {
		maps.Copy(a.grants, t.setup.Session.Grants)
	}
	t.saveSession(a)
	t.store(bridge.Batch{Move: []bridge.Move{move}})
	t.findUnfinished(a)
	t.listOutbox(a)
	a.loaded = true
}

// awaitAccount is for the few things that depend on what the user did before.
func (t *task) awaitAccount() {
	a := t.account
	t.wait(a.openedAt+identityTimeout, func() bool { return a.loaded })
	if a.known {
		t.wait(t.now+hostTimeout, func() bool { return a.loaded })
	}
}

// awaitRecovery returns once interrupted runs have their receipts and handles.
func (t *task) awaitRecovery() {
	t.awaitAccount()
	a := t.account
	t.wait(a.openedAt+identityTimeout, func() bool { return a.recovering == 0 })
}

func (e *Engine) grant(a *account, tool, version string) {
	a.grants[tool] = version
	e.saveSession(a)
}

func (e *Engine) saveSession(a *account) {
	if a == e.account {
		e.setup.Session.Owner, e.setup.Session.Grants = a.owner, a.grants
		e.tell(bridge.Save, e.setup.Session)
	}
}

// reset ends the user's time in this document: their work is cancelled, and their
// grants and handles are dropped. Their unsent receipts wait for their return.
func (e *Engine) reset() {
	old := e.account
	e.leave()
	e.link.token, e.link.woken = "", true
	var batch bridge.Batch
	for _, h := range old.handles {
		batch.Clear = append(batch.Clear, old.key("run/"+h.runID+"/"))
	}
	if !e.setup.Sync {
		batch.Clear = append(batch.Clear, old.key("call/")) // the next user may have the same owner
	}
	write := e.request(bridge.Write, batch)
	e.spawn(func(t *task) {
		if err := t.collect(write, t.now+hostTimeout, nil, nil); err != nil {
			t.warnNotDurable(err)
		}
	})
}

// leave closes the account, and opens one for whoever comes next.
func (e *Engine) leave() {
	e.cancel(func(*call) bool { return true })
	e.openAccount()
	e.saveSession(e.account)
}
