// Package bus carries notifications between the parts of a server. Whatever one
// node holds in memory and another would need to hear of goes through a Bus.
package bus

import (
	"container/list"
	"sync"
)

// The topics on which a bus tells its own subscribers about the cluster.
const (
	// Missed says that messages from other nodes may have been lost, so whoever keeps
	// something in memory should read it again.
	Missed = "bus.missed"
	// Gone carries the id of a node that has stopped or fallen silent.
	Gone = "bus.gone"
)

// Bus delivers messages to whoever subscribes to their topic at that moment. It
// stores nothing, so a message should say that something changed and leave the
// tables to say what is true.
type Bus interface {
	// Publish never blocks, so it may be called from an after-commit hook. The
	// payload must not be changed afterwards.
	Publish(topic string, payload []byte)
	// Subscribe calls receive for each message until cancel is called; one that
	// is being delivered may still arrive. Receive may be called from several
	// goroutines at once, and must neither block nor write to the store.
	Subscribe(topic string, receive func(payload []byte)) (cancel func())
	// Node returns an id that is new for each process, or "" if there is only one.
	Node() string
}

// Local is the Bus of a single process. Its zero value is ready to use.
type Local struct {
	mu     sync.RWMutex
	topics map[string]*list.List // of func([]byte), oldest first
}

// Node implements Bus.
func (b *Local) Node() string { return "" }

// Publish calls the topic's subscribers before it returns.
func (b *Local) Publish(topic string, payload []byte) {
	for _, receive := range b.subscribers(topic) {
		receive(payload)
	}
}

func (b *Local) subscribers(topic string) (all []func([]byte)) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if subscribers := b.topics[topic]; subscribers != nil {
		for each := subscribers.Front(); each != nil; each = each.Next() {
			all = append(all, each.Value.(func([]byte)))
		}
	}
	return all
}

// Subscribe implements Bus.
func (b *Local) Subscribe(topic string, receive func([]byte)) (cancel func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.topics == nil {
		b.topics = map[string]*list.List{}
	}
	if b.topics[topic] == nil {
		b.topics[topic] = list.New()
	}
	subscribers := b.topics[topic]
	subscription := subscribers.PushBack(receive)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if subscribers.Remove(subscription); subscribers.Len() == 0 && b.topics[topic] == subscribers {
			delete(b.topics, topic)
		}
	}
}

// Watch is Subscribe for a receiver that catches up from the tables. It is also called,
// with no payload, when a message may have been missed.
func Watch(b Bus, topic string, receive func(payload []byte)) (cancel func()) {
	own, missed := b.Subscribe(topic, receive), b.Subscribe(Missed, receive)
	return func() { own(); missed() }
}

// Signal subscribes to a topic with a channel that holds one pending wake-up, for
// readers that catch up from the tables and so may fall behind without loss.
func Signal(b Bus, topic string) (wake <-chan struct{}, cancel func()) {
	c := make(chan struct{}, 1)
	return c, Watch(b, topic, func([]byte) { Nudge(c) })
}

// Nudge leaves a wake-up in a channel that has room for one, unless one is there already.
func Nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
