package bus

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// gathering is the least time between two packets, so that a busy node sends few.
const gathering = 2 * time.Millisecond

// A speaker sends a node's packets, one after the other.
type speaker struct {
	*Postgres
	conn   *pgx.Conn
	serial int64
}

func (b *Postgres) speak(ctx context.Context) {
	s := &speaker{Postgres: b}
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for beat := true; ctx.Err() == nil; {
		for s.send(s.take(beat).pieces(), patience) != nil && ctx.Err() == nil {
			time.Sleep(retryPause)
			s.skip()
		}
		time.Sleep(gathering)
		select {
		case <-b.pending:
			beat = false
		case <-beats.C:
			beat = true
		case <-ctx.Done():
		}
	}
	last := s.take(false)
	last.Last = true
	_ = s.send(last.pieces(), time.Second) // otherwise our silence says the same
	hangUp(s.conn)
}

// skip leaves a gap in place of a packet that failed and all that has queued behind
// it. Catching up from the tables is safer than acting on messages that come so late.
func (s *speaker) skip() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent, s.bytes, s.dropped = nil, 0, true
}

func (s *speaker) take(beat bool) packet {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.serial++; s.dropped {
		s.serial++
	}
	p := packet{Node: s.node, Serial: s.serial, Beat: beat, Messages: s.unsent}
	s.unsent, s.bytes, s.dropped = nil, 0, false
	return p
}

func (s *speaker) send(pieces []string, limit time.Duration) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	if s.conn == nil {
		// A notification does not outlive a crash, so there is nothing to wait for the disk for.
		if s.conn, err = s.dial(ctx, "SET synchronous_commit = off"); err != nil {
			return err
		}
	}
	if _, err = s.conn.Exec(ctx, `SELECT pg_notify($1, piece) FROM unnest($2::text[]) AS piece`, channel, pieces); err != nil {
		hangUp(s.conn)
		s.conn = nil
	}
	return err
}
