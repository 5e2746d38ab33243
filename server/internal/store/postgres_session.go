package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const (
	roundTripTimeout = time.Minute
	maxHeldBack      = 1024 // statements
)

// postgresSession is a node's writing connection. It holds back the statements that
// nobody waits for, and sends them with the next that somebody does.
type postgresSession struct {
	pool     *pgxpool.Pool
	inserter *river.Client[pgx.Tx]
	id       string
	serial   int64 // counts this session's transactions
	joins    map[*Bulk]string

	conn *pgx.Conn // nil until needed, and after a failure
	tx   pgx.Tx
	held *pgx.Batch
	// The outcomes of a batch are kept from pgx, which after any error prepares its statements anew.
	unlikely bool
}

func newPostgresSession(pool *pgxpool.Pool) (*postgresSession, error) {
	inserter, err := newInserter()
	return &postgresSession{pool: pool, inserter: inserter, id: NewID(), joins: map[*Bulk]string{}, held: &pgx.Batch{}}, err
}

func (s *postgresSession) begin() error {
	s.serial++
	wasConnected := s.conn != nil
	err := s.takeTurn()
	if err != nil && wasConnected { // it may have died while it was idle
		s.disconnect()
		err = s.takeTurn()
	}
	return err
}

func (s *postgresSession) keep() error { return s.run("RELEASE one; SAVEPOINT one") }

func (s *postgresSession) undo() error {
	s.held = &pgx.Batch{}
	return s.run("ROLLBACK TO one")
}

func (s *postgresSession) run(statements string) error {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripTimeout)
	defer cancel()
	_, err := s.conn.Exec(ctx, statements)
	return err
}

func (s *postgresSession) exec(query string, args []any, when urgency) (changed int64, _ error) {
	queued := s.held.Queue(query, toColumns(args)...)
	if when == later {
		return 0, s.flushIfFull()
	}
	queued.Exec(func(tag pgconn.CommandTag) error {
		changed = tag.RowsAffected()
		return nil
	})
	err := s.flush()
	return changed, err
}

func (s *postgresSession) flushIfFull() error {
	if s.held.Len() < maxHeldBack {
		return nil
	}
	return s.flush()
}

func (s *postgresSession) query(query string, args []any, each func(Row) error) error {
	var stopped error
	s.held.Queue(query, toColumns(args)...).Query(func(rows pgx.Rows) error {
		stopped = readRows(rows, each)
		return rows.Err()
	})
	err := s.flush()
	return cmp.Or(err, stopped)
}

func (s *postgresSession) flush() error {
	if s.held.Len() == 0 {
		return nil
	}
	batch := s.held
	s.held, s.unlikely = &pgx.Batch{}, false
	ctx, cancel := context.WithTimeout(context.Background(), roundTripTimeout)
	defer cancel()
	if err := s.conn.SendBatch(ctx, batch).Close(); err != nil || !s.unlikely {
		return err
	}
	return errUnlikely
}

func (s *postgresSession) commit(jobs []Job) error {
	ctx, cancel := context.WithTimeout(context.Background(), roundTripTimeout)
	defer cancel()
	if len(jobs) > 0 {
		if _, err := s.inserter.InsertManyTx(ctx, s.tx, jobs); err != nil {
			return err
		}
	}
	s.held.Queue(markCommit, s.id, s.serial)
	s.held.Queue("COMMIT")
	if err := s.flush(); err != nil {
		return s.learnOutcome(err)
	}
	return nil
}

func (s *postgresSession) abandon(cause error) error {
	s.disconnect()
	if explained := explainPostgres(cause); errors.Is(cause, ErrInDoubt) || fault.Is(explained, fault.Unavailable) {
		return explained
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, cause)
}

func (s *postgresSession) explain(err error) error { return explainPostgres(err) }

func (s *postgresSession) disconnect() {
	if s.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.conn.Close(ctx) // the socket closes whatever this says
	}
	s.conn, s.held = nil, &pgx.Batch{}
}

func (s *postgresSession) close() error {
	s.disconnect()
	return nil
}
