package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mattn/go-sqlite3"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const (
	maxBatch  = 512  // writes in one transaction, which bounds how long the first waits
	maxQueued = 4096 // writes waiting for the writer; further callers block
)

// ErrClosed is returned by a Write after Close.
var ErrClosed = fault.New(fault.Unavailable, "the server is shutting down")

// Write runs change in a transaction and returns once that is on disk. If change
// returns an error, none of its statements count and the error is returned.
//
// Concurrent writes share a transaction and its fsync, each unaffected by the
// others' failures. They run one at a time on the writer's goroutine, so change
// should only run statements: encode before it, and publish in AfterCommit. It
// must not call Write. Cancelling ctx stops a write only before it starts, so an
// error from ctx always means that nothing changed.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	w := &write{ctx: ctx, change: change, done: make(chan struct{})}
	if err := s.writer.enqueue(w); err != nil {
		return err
	}
	<-w.done
	return w.err
}

// Commits returns how many transactions the store has tried to commit since it was opened.
func (s *Store) Commits() int64 { return s.writer.commits.Load() }

type write struct {
	ctx    context.Context
	change func(*Tx) error
	tx     Tx
	err    error
	done   chan struct{}
}

type writer struct {
	db         *sql.DB
	conn       *sql.Conn
	statements *statements
	queue      chan *write
	stopped    chan struct{}
	failing    atomic.Bool // the last transaction was lost
	commits    atomic.Int64

	mu     sync.RWMutex // orders sends on queue before its closing
	closed bool
}

func openWriter(ctx context.Context, path string) (*writer, error) {
	db, err := openSQLite(path, "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=true&_txlock=immediate&_cache_size=-32000")
	if err != nil {
		return nil, err
	}
	if err := migrate(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	// Savepoints keep their undo pages in memory, and a longer log lets one
	// checkpoint absorb many rewrites of the same page.
	const tuning = `PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864`
	if _, err := conn.ExecContext(ctx, tuning); err != nil {
		return nil, errors.Join(err, conn.Close(), db.Close())
	}
	w := &writer{db: db, conn: conn, statements: &statements{on: conn}, queue: make(chan *write, maxQueued), stopped: make(chan struct{})}
	go w.loop()
	return w, nil
}

func (w *writer) enqueue(next *write) error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.closed {
		return ErrClosed
	}
	select {
	case w.queue <- next:
		return nil
	case <-next.ctx.Done():
		return next.ctx.Err()
	}
}

func (w *writer) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.closed = true
	close(w.queue)
	<-w.stopped
	w.statements.prepared.Range(func(_, stmt any) bool { return stmt.(*sql.Stmt).Close() == nil })
	return errors.Join(w.conn.Close(), w.db.Close())
}

func (w *writer) loop() {
	defer close(w.stopped)
	batch := make([]*write, 0, maxBatch)
	for first := range w.queue {
		var err error
		batch, err = w.commit(append(batch[:0], first))
		if err != nil {
			_, _ = w.statements.exec("ROLLBACK") // fails when SQLite has already rolled back
		}
		w.failing.Store(err != nil)
		for _, each := range batch {
			each.finish(err)
		}
		clear(batch)
	}
}

// commit runs the batch's one write, and every write that arrives meanwhile, in
// one transaction. It returns them all; an error means that all are lost.
func (w *writer) commit(batch []*write) ([]*write, error) {
	if _, err := w.statements.exec("BEGIN IMMEDIATE"); err != nil {
		return batch, err
	}
	for i := 0; i < len(batch); i++ {
		if err := w.isolate(batch[i]); err != nil {
			return batch, err
		}
		if len(batch) < maxBatch && len(w.queue) > 0 {
			batch = append(batch, <-w.queue)
		}
	}
	w.commits.Add(1)
	_, err := w.statements.exec("COMMIT")
	return batch, err
}

// isolate runs one write inside a savepoint. It returns an error only when the
// whole transaction is gone, as it may be once the disk is full.
func (w *writer) isolate(one *write) error {
	if one.err = one.ctx.Err(); one.err != nil {
		return nil
	}
	if _, err := w.statements.exec("SAVEPOINT one"); err != nil {
		return err
	}
	one.tx.statements = w.statements
	if one.err = one.tx.run(one.change); one.err != nil {
		if _, err := w.statements.exec("ROLLBACK TO one"); err != nil {
			return errors.Join(one.tx.failure, err)
		}
	}
	_, err := w.statements.exec("RELEASE one")
	return err
}

// finish reports the outcome. A lost transaction overrides a write's own error,
// which may rest on changes that were never committed.
func (one *write) finish(lost error) {
	if lost != nil {
		one.err = lost
	}
	if one.err == nil {
		for _, hook := range one.tx.hooks {
			hook()
		}
	}
	one.err = explain(one.err)
	close(one.done)
}

// explain names the failures that an operator can mend.
func explain(err error) error {
	cause, ok := errors.AsType[sqlite3.Error](err)
	switch {
	case !ok:
		return err
	case cause.Code == sqlite3.ErrFull:
		return fault.New(fault.Unavailable, "the server's disk is full, so nothing was saved; free some space and try again")
	case cause.Code == sqlite3.ErrIoErr:
		return fault.New(fault.Unavailable, "the server cannot write to its disk (%v)", cause)
	case cause.Code == sqlite3.ErrBusy:
		return fault.New(fault.Unavailable, "another program has locked the database, so nothing was saved; try again")
	}
	return err
}
