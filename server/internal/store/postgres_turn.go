package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// Nodes take turns to write, through an advisory lock that lasts for a transaction.
// A write therefore means what it does on SQLite, no two can deadlock, and
// sequence numbers appear in order.
const (
	writeLock = "1937007984"
	beginTurn = "BEGIN; SELECT pg_advisory_xact_lock(" + writeLock + "); SAVEPOINT one"

	// PostgreSQL's own timeout misses a node that froze halfway through a round trip.
	evictStalled = `SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = 0 AND objid = ` + writeLock + ` AND granted AND datname = current_database()
		AND wait_event_type = 'Client' AND state_change < now() - $1::interval`

	// markCommit leaves proof of a commit, for when its acknowledgement is lost.
	markCommit = `INSERT INTO cluster_writers (id, serial, at) VALUES ($1, $2, now()) ON CONFLICT (id) DO UPDATE SET serial = $2, at = now()`

	// doubtLimit is how long the database has to come back and say whether it committed.
	doubtLimit = 30 * time.Second
)

// ErrInDoubt means that the database went away while it was committing and has not
// come back, so the write may or may not have happened.
var ErrInDoubt = errors.New("the database went away during a commit, whose outcome is unknown")

// takeTurn connects if need be, and begins a transaction that holds the lock.
func (s *postgresSession) takeTurn() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripTimeout)
	defer cancel()
	if s.conn == nil {
		if err := s.connect(ctx); err != nil {
			return err
		}
	}
	watched := make(chan struct{})
	watch := time.AfterFunc(stallLimit/3, func() { defer close(watched); s.evictUntil(ctx) })
	s.tx, err = s.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: beginTurn})
	if cancel(); !watch.Stop() {
		<-watched
	}
	return err
}

func (s *postgresSession) connect(ctx context.Context) (err error) {
	if s.conn, err = pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig); err != nil {
		return err
	}
	return s.run(`SET plan_cache_mode = force_generic_plan;
		SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`)
}

func (s *postgresSession) evictUntil(ctx context.Context) {
	for ctx.Err() == nil {
		_, _ = s.pool.Exec(ctx, evictStalled, stallLimit) // the wait for the lock has its own limit
		select {
		case <-ctx.Done():
		case <-time.After(stallLimit / 6):
		}
	}
}

// learnOutcome returns nil if the commit that reported failure took place after all.
// Once the lock is ours again, that transaction is over one way or the other.
func (s *postgresSession) learnOutcome(failure error) error {
	for deadline := time.Now().Add(doubtLimit); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var committed bool
		s.disconnect()
		err := s.takeTurn()
		if err == nil {
			err = s.query(`SELECT EXISTS (SELECT 1 FROM cluster_writers WHERE id = $1 AND serial = $2)`, []any{s.id, s.serial},
				func(row Row) error { return row.Scan(&committed) })
		}
		if s.disconnect(); committed {
			return nil
		} else if err == nil {
			return failure
		}
	}
	return ErrInDoubt
}
