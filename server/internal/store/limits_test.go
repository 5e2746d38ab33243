package store

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
)

// This limit runs on PostgreSQL's own clock, so the test really waits, and stays a third away from it.
func TestATransactionMayBeSilentOnlySoLong(t *testing.T) {
	t.Parallel()
	limit := limittest.Duration(t, "Cluster: A node's silence inside a transaction")
	var writes sync.WaitGroup
	for silence, want := range map[time.Duration]error{limit * 2 / 3: nil, limit * 4 / 3: ErrUnreachable} {
		s := open(t, Location{URL: pgtest.Database(t)})
		writes.Go(func() {
			err := s.Write(t.Context(), func(tx *Tx) error {
				defer time.Sleep(silence)
				return addNote(tx, 1, "")
			})
			if stored := len(noteIDs(t, s)) == 1; !errors.Is(err, want) || stored != (want == nil) {
				t.Errorf("a silence of %s gave %v; stored: %v", silence, err, stored)
			}
		})
	}
	writes.Wait()
}

func TestABrokenCommitIsInDoubtIfTheDatabaseStaysAway(t *testing.T) {
	var c cutter
	location := Location{URL: c.before(t, pgtest.Database(t))}
	limittest.Waits(t, "Cluster: Learning whether a broken commit took place", ErrInDoubt.Error(), func(t *testing.T, d time.Duration) error {
		s := open(t, location)
		defer c.down.Store(false)
		defer time.AfterFunc(d, func() { c.down.Store(false) }).Stop()
		return s.Write(t.Context(), func(tx *Tx) error {
			defer c.down.Store(true)
			defer c.answer.Store(true)
			return addNote(tx, int(d), "")
		})
	})
}
