package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
)

// ErrNoRows is what Scan returns when QueryRow matched nothing.
var ErrNoRows = sql.ErrNoRows

// Reader runs queries. A Tx is one, and [Store.Read] returns one, so a query is
// written once for use inside and outside a Write.
type Reader interface {
	// Query calls each for every row. Each must not run another query.
	Query(query string, args []any, each func(Row) error) error
	// QueryRow runs its query when Scan is called, and reads the first row.
	QueryRow(query string, args ...any) Row
}

// Row is one row of a result.
type Row interface {
	Scan(dest ...any) error
}

// All returns every row of a query, each read by scan. The result is never nil.
func All[T any](r Reader, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	all := []T{}
	err := r.Query(query, args, func(row Row) error {
		v, err := scan(row)
		all = append(all, v)
		return err
	})
	return all, err
}

// Read returns a Reader of committed data. Each query sees its own snapshot.
func (s *Store) Read(ctx context.Context) Reader {
	if j := jointOf(ctx); j != nil {
		return j.tx
	}
	return poolReader{ctx, s.readers}
}

type poolReader struct {
	ctx     context.Context
	readers readers
}

func (p poolReader) Query(query string, args []any, each func(Row) error) error {
	return p.readers.query(p.ctx, query, args, each)
}

func (p poolReader) QueryRow(query string, args ...any) Row {
	// Watching a context costs a goroutine, which is more than reading one row does.
	return firstRow{poolReader{context.WithoutCancel(p.ctx), p.readers}, query, args}
}

// cursor is a result as either driver gives it.
type cursor interface {
	Row
	Next() bool
	Err() error
}

func eachRow(rows cursor, each func(Row) error) error {
	for rows.Next() {
		if err := each(currentRow{rows}); err != nil {
			return err
		}
	}
	return rows.Err()
}

type currentRow struct{ rows cursor }

func (r currentRow) Scan(dest ...any) error { return r.rows.Scan(fromColumns(dest)...) }

type firstRow struct {
	reader Reader
	query  string
	args   []any
}

var errEnough = errors.New("no more rows are wanted")

func (r firstRow) Scan(dest ...any) error {
	result := ErrNoRows
	err := r.reader.Query(r.query, r.args, func(row Row) error {
		result = row.Scan(dest...)
		return errEnough
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return result
}

// Where builds the WHERE clause of a query whose filters are optional.
type Where struct {
	Args  []any
	terms []string
}

// And adds a condition, in which each ? stands for the next of args.
func (w *Where) And(condition string, args ...any) {
	for _, arg := range args {
		condition = strings.Replace(condition, "?", w.Arg(arg), 1)
	}
	w.terms = append(w.terms, condition)
}

// Equal adds column = value, unless value is empty.
func (w *Where) Equal(column, value string) {
	if value != "" {
		w.And(column+" = ?", value)
	}
}

// Arg adds an argument and returns its placeholder.
func (w *Where) Arg(value any) string {
	w.Args = append(w.Args, value)
	return "$" + strconv.Itoa(len(w.Args))
}

// String returns the clause with a space on each side, or a space if it is empty.
func (w *Where) String() string {
	if len(w.terms) == 0 {
		return " "
	}
	return " WHERE " + strings.Join(w.terms, " AND ") + " "
}
