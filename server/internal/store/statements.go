package store

import (
	"cmp"
	"context"
	"database/sql"
	"regexp"
	"sync"
)

// statements prepares each query once. Values travel as arguments and never in
// the text, so the program's source bounds how many there are.
type statements struct {
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
	}
	prepared sync.Map // query text → *sql.Stmt
}

// SQLite reads $2 as a name and numbers names as they appear; ?2 means the second argument.
var placeholder = regexp.MustCompile(`\$(\d+)`)

func (s *statements) get(ctx context.Context, query string) (*sql.Stmt, error) {
	if stmt, ok := s.prepared.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := s.on.PrepareContext(ctx, placeholder.ReplaceAllString(query, "?$1"))
	if err != nil {
		return nil, err
	}
	if first, raced := s.prepared.LoadOrStore(query, stmt); raced {
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

// exec takes its arguments in stored form.
func (s *statements) exec(query string, args ...any) (int64, error) {
	stmt, err := s.get(context.Background(), query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s *statements) query(ctx context.Context, query string, args []any, each func(Row) error) error {
	stmt, err := s.get(ctx, query)
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, toColumns(args)...)
	if err != nil {
		return err
	}
	err = eachRow(rows, each)
	return cmp.Or(rows.Close(), err)
}
