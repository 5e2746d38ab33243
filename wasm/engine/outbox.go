package engine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// maxOutbox bounds the unsent receipts. Past it the oldest dropBatch go.
	maxOutbox = 20_000
	dropBatch = 1000
	// sendWindow is how many receipts may await their ack.
	sendWindow = 100
)

// The keys of the outbox are stored, so these never change. Each ends in -ID.
const (
	outboxPrefix  = "out/"
	orphanPrefix  = outboxPrefix + unclaimed // a receipt whose user is unknown
	droppedPrefix = outboxPrefix + "~"       // a count of dropped receipts
)

// The outbox tracks the receipts that the server has not acknowledged. They are
// in storage, and only their keys are held here.
type outbox struct {
	waiting []string
	// sent maps the id of each receipt on the wire to its key.
	sent map[string]string
}

// A letter is one stored message for the server.
type letter struct {
	key  string
	body json.RawMessage
}

func (e *Engine) newLetter(id string, body json.RawMessage) letter {
	return letter{key: fmt.Sprintf("%s%015d%09d-%s", outboxPrefix, int64(e.now), e.lastID, id), body: body}
}

// post takes a letter that is already in storage.
func (t *task) post(a *account, l letter) {
	box := &a.outbox
	if a == t.account && t.link.connected && len(box.waiting) == 0 && len(box.sent) < sendWindow {
		t.sendLetter(box, l)
		return
	}
	if box.waiting = append(box.waiting, l.key); len(box.waiting)+len(box.sent) > maxOutbox {
		t.dropOldest(a)
	}
}

func (t *task) dropOldest(a *account) {
	var batch bridge.Batch
	a.outbox.waiting = slices.DeleteFunc(a.outbox.waiting, func(key string) bool {
		drop := len(batch.Delete) < dropBatch && !strings.HasPrefix(key, droppedPrefix)
		if drop {
			batch.Delete = append(batch.Delete, a.key(key))
		}
		return drop
	})
	count := droppedPrefix + "-" + newID("drop")
	batch.Put = []bridge.Entry{{Key: a.key(count), Value: encode(len(batch.Delete))}}
	a.outbox.waiting = append(a.outbox.waiting, count)
	t.warn(fmt.Sprintf("more than %d receipts are waiting for the server, so the oldest %d were dropped", maxOutbox, len(batch.Delete)))
	t.store(batch)
}

// listOutbox starts again from storage, where closed tabs may have left receipts.
func (t *task) listOutbox(a *account) {
	if !t.setup.Sync {
		return
	}
	a.outbox = outbox{sent: map[string]string{}}
	var keys []string
	for _, stored := range t.stored(bridge.Range{Prefix: a.key(outboxPrefix), KeysOnly: true}) {
		keys = append(keys, strings.TrimPrefix(stored.Key, a.key("")))
	}
	keys = append(keys, a.outbox.waiting...) // posted meanwhile
	slices.Sort(keys)
	a.outbox.waiting = slices.Compact(keys)
}

// adoptOrphans takes in the receipts of documents that never got a token.
func (t *task) adoptOrphans(a *account) {
	var batch bridge.Batch
	for _, stored := range t.stored(bridge.Range{Prefix: unclaimed, KeysOnly: true}) {
		owner, rest, _ := strings.Cut(stored.Key, "/")
		if strings.HasPrefix(rest, droppedPrefix) {
			batch.Move = append(batch.Move, bridge.Move{From: stored.Key, To: a.key(rest)})
		} else if move := (bridge.Move{From: owner + "/" + outboxPrefix + "0", To: a.key(orphanPrefix + "0")}); strings.HasPrefix(rest, outboxPrefix) && !slices.Contains(batch.Move, move) {
			batch.Move = append(batch.Move, move)
		}
	}
	if batch.Move != nil {
		t.store(batch)
	}
}

func (b *outbox) hasRoom() bool { return len(b.waiting) > 0 && len(b.sent) <= sendWindow/2 }

// sendWaiting fills the window with the oldest letters. Another tab may have sent some already.
func (t *task) sendWaiting(a *account) {
	box := &a.outbox
	count := min(len(box.waiting), sendWindow-len(box.sent))
	keys := make([]string, count)
	for i, key := range box.waiting[:count] {
		keys[i] = a.key(key)
	}
	box.waiting = box.waiting[count:]
	for _, stored := range t.stored(bridge.Range{Keys: keys}) {
		t.sendLetter(box, letter{key: strings.TrimPrefix(stored.Key, a.key("")), body: stored.Value})
	}
}

func (e *Engine) sendLetter(box *outbox, l letter) {
	message := wire.Message{Type: wire.Receipt, ID: l.key[strings.LastIndex(l.key, "-")+1:]}
	if strings.HasPrefix(l.key, droppedPrefix) {
		message.Type = wire.Dropped
		message.Count, _ = strconv.Atoi(string(l.body)) // written by dropOldest
	} else {
		message.Receipt, message.Unattributed = l.body, strings.HasPrefix(l.key, orphanPrefix)
	}
	box.sent[message.ID] = l.key
	e.send(message)
}

// release deletes the letters that the server has answered for.
func (t *task) release(a *account, ids []string) {
	var batch bridge.Batch
	for _, id := range ids {
		if key, sent := a.outbox.sent[id]; sent {
			batch.Delete = append(batch.Delete, a.key(key))
			delete(a.outbox.sent, id)
		}
	}
	if batch.Delete != nil {
		t.store(batch)
	}
}
