// Package bus carries notifications between the parts of a server. Whatever one
// node holds in memory and another would need to hear of goes through a Bus.
package bus

import (
	"slices"
	"sync"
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
}

// Local is the Bus of a single process. Its zero value is ready to use.
type Local struct {
	mu     sync.RWMutex
	topics map[string][]*subscription // each slice is replaced, never changed
}

type subscription struct{ receive func([]byte) }

// Publish calls the topic's subscribers before it returns.
func (b *Local) Publish(topic string, payload []byte) {
	b.mu.RLock()
	subscribers := b.topics[topic]
	b.mu.RUnlock()
	for _, s := range subscribers {
		s.receive(payload)
	}
}

// Subscribe implements Bus.
func (b *Local) Subscribe(topic string, receive func([]byte)) (cancel func()) {
	s := &subscription{receive}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.topics == nil {
		b.topics = map[string][]*subscription{}
	}
	b.topics[topic] = append(slices.Clip(b.topics[topic]), s)
	return func() { b.remove(topic, s) }
}

func (b *Local) remove(topic string, s *subscription) {
	b.mu.Lock()
	defer b.mu.Unlock()
	rest := slices.DeleteFunc(slices.Clone(b.topics[topic]), func(other *subscription) bool { return other == s })
	if len(rest) == 0 {
		delete(b.topics, topic)
		return
	}
	b.topics[topic] = rest
}

// Signal subscribes to a topic with a channel that holds one pending wake-up, for
// readers that catch up from the tables and so may fall behind without loss.
func Signal(b Bus, topic string) (wake <-chan struct{}, cancel func()) {
	c := make(chan struct{}, 1)
	return c, b.Subscribe(topic, func([]byte) {
		select {
		case c <- struct{}{}:
		default:
		}
	})
}
