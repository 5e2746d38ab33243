package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Tx is one caller's part of a shared transaction. It sees its own changes and
// those committed before it, and is valid only until its function returns.
type Tx struct {
	statements *statements
	hooks      []func()
	failure    error // the first failed statement; later ones are refused
}

// Exec runs one statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	if tx.failure != nil {
		return 0, tx.failure
	}
	changed, err := tx.statements.exec(query, args...)
	tx.failure = err
	return changed, err
}

// Query implements Reader.
func (tx *Tx) Query(query string, args []any, each func(Row) error) error {
	if tx.failure != nil {
		return tx.failure
	}
	rows, err := tx.statements.query(context.Background(), query, args)
	if err != nil {
		tx.failure = err
		return err
	}
	err = eachRow(rows, each)
	tx.failure = rows.Err()
	return errors.Join(err, tx.failure)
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
