package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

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
// error from ctx always means that nothing changed. So does every other error but
// [ErrInDoubt].
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.write(&write{ctx: ctx, change: change})
}

// WriteRepeatable is Write for a change that may be called more than once, of which
// only the last call counts. Such writes share their round trips as well.
func (s *Store) WriteRepeatable(ctx context.Context, change func(*Tx) error) error {
	return s.write(&write{ctx: ctx, change: change, repeatable: true})
}

func (s *Store) write(w *write) error {
	if j := jointOf(w.ctx); j != nil {
		return j.tx.run(w.change)
	}
	w.done = make(chan struct{})
	if err := s.writer.enqueue(w); err != nil {
		return err
	}
	<-w.done
	return w.err
}

// Commits returns how many transactions the store has tried to commit since it was opened.
func (s *Store) Commits() int64 { return s.writer.commits.Load() }

type write struct {
	ctx        context.Context
	change     func(*Tx) error
	repeatable bool
	tx         Tx
	err        error
	done       chan struct{}
}

// A session is the connection that writes, used by the writer's goroutine alone.
type session interface {
	// begin returns once no other transaction can write.
	begin() error
	exec(query string, args []any, when urgency) (changed int64, err error)
	execBulk(rows *bulkRows) error
	query(query string, args []any, each func(Row) error) error
	// flush waits for the statements that were held back.
	flush() error
	// undo goes back to the last keep, or to the beginning.
	undo() error
	keep() error
	commit(jobs []Job) error
	// abandon gives up a transaction that has failed, and says what to tell its callers.
	abandon(cause error) error
	// explain names the failures that a caller or an operator can mend.
	explain(err error) error
	close() error
}

type writer struct {
	session session
	queue   chan *write
	stopped chan struct{}
	failing atomic.Bool // the last transaction was lost
	commits atomic.Int64
	remedy  atomic.Pointer[remedy]

	mu     sync.RWMutex // orders sends on queue before its closing
	closed bool
}

func startWriter(s session) *writer {
	w := &writer{session: s, queue: make(chan *write, maxQueued), stopped: make(chan struct{})}
	go w.loop()
	return w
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
	return w.session.close()
}

func (w *writer) loop() {
	defer close(w.stopped)
	batch := make([]*write, 0, maxBatch)
	for first := range w.queue {
		var lost error
		if batch, lost = w.commit(append(batch[:0], first)); lost != nil {
			lost = w.session.abandon(lost)
			if errors.Is(lost, ErrUnreachable) {
				batch = w.gather(batch) // or each would wait its turn to learn the same
			}
		}
		w.failing.Store(lost != nil)
		for _, each := range batch {
			// A lost transaction overrides a write's own error, which may rest on
			// changes that were never committed.
			each.finish(cmp.Or(lost, w.session.explain(each.err)))
		}
		clear(batch)
	}
}

func (one *write) finish(err error) {
	if one.err = err; err == nil {
		for _, hook := range one.tx.hooks {
			hook()
		}
	}
	close(one.done)
}
