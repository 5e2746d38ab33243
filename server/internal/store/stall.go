package store

import (
	"context"
	"time"
)

// A remedy is a change that is due when writes have been held up for too long.
type remedy struct {
	after  time.Duration
	change func(*Tx) error
}

// OnStall has change made whenever a transaction has waited for its turn, or kept it,
// for longer than after. It comes before the next write, and stands even if the write
// that took so long is undone. A later call replaces it.
func (s *Store) OnStall(after time.Duration, change func(*Tx) error) {
	s.writer.remedy.Store(&remedy{after, change})
}

// mendStall applies the remedy if it is due, and then counts afresh. An error means
// that the whole transaction is gone.
func (w *writer) mendStall(since *time.Time) error {
	r := w.remedy.Load()
	if r == nil || time.Since(*since) <= r.after {
		return nil
	}
	*since = time.Now()
	if err := w.attempt([]*write{{ctx: context.Background(), change: r.change}}, false); err != nil {
		return err
	}
	return w.session.keep()
}
