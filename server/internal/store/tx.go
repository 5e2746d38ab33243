package store

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Tx is one caller's part of a shared transaction. It sees its own changes and
// those committed before it, and is valid only until its function returns.
type Tx struct {
	session   session
	hopeful   bool // it can be run again, so Likely need not wait
	gathering *gathering
	place     int // of its last row among the gathering's statements
	hooks     []func()
	jobs      []Job
	failure   error // the first failed statement; later ones are refused
}

// urgency says how soon the outcome of a statement must be known.
type urgency int

const (
	now    urgency = iota
	later          // by the next flush
	likely         // by the next flush, which fails unless it changed each of its rows
)

// Exec runs one statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) { return tx.exec(query, args, now) }

// Send is Exec for a statement whose count is of no interest, which saves a round
// trip. It still takes effect in order, and if it fails so does the Write.
func (tx *Tx) Send(query string, args ...any) error {
	_, err := tx.exec(query, args, later)
	return err
}

func (tx *Tx) exec(query string, args []any, when urgency) (changed int64, _ error) {
	if tx.sendGathered() == nil {
		changed, tx.failure = tx.session.exec(query, args, when)
	}
	return changed, tx.failure
}

// Query implements Reader.
func (tx *Tx) Query(query string, args []any, each func(Row) error) error {
	if err := tx.sendGathered(); err != nil {
		return err
	}
	var stopped error
	err := tx.session.query(query, args, func(row Row) error {
		stopped = each(row)
		return stopped
	})
	if !errors.Is(err, stopped) {
		tx.failure = err
	}
	return err
}

// QueryRow implements Reader. It also serves statements with RETURNING.
func (tx *Tx) QueryRow(query string, args ...any) Row {
	return firstRow{tx, query, args}
}

// AfterCommit calls hook once the changes are on disk, and never if they are
// undone. Hooks run in commit order on the writer's goroutine before Write
// returns, so they must neither block nor write.
func (tx *Tx) AfterCommit(hook func()) {
	tx.hooks = append(tx.hooks, hook)
}

// run calls change, and fails if it panics or overlooks a failed statement.
func (tx *Tx) run(change func(*Tx) error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic in a write: %v\n%s", p, debug.Stack())
		}
	}()
	if err := change(tx); err != nil {
		return err
	}
	return tx.failure
}
