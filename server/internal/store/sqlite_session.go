package store

import (
	"context"
	"database/sql"
	"errors"
)

// sqliteSession is the one connection that writes. It is in this process, so it
// holds no statement back.
type sqliteSession struct {
	db         *sql.DB
	conn       *sql.Conn
	statements *statements
	joins      map[join]string
}

func openSQLiteSession(ctx context.Context, path string, schema int64) (*sqliteSession, error) {
	db, err := openSQLite(path, "_journal_mode=WAL&_synchronous=FULL&_foreign_keys=true&_txlock=immediate&_cache_size=-32000")
	if err != nil {
		return nil, err
	}
	if err := migrateSQLite(ctx, db, schema); err != nil {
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
	return &sqliteSession{db: db, conn: conn, statements: &statements{on: conn}, joins: map[join]string{}}, nil
}

func (s *sqliteSession) begin() error            { return s.run("BEGIN IMMEDIATE", "SAVEPOINT one") }
func (s *sqliteSession) keep() error             { return s.run("RELEASE one", "SAVEPOINT one") }
func (s *sqliteSession) undo() error             { return s.run("ROLLBACK TO one") }
func (s *sqliteSession) flush() error            { return nil }
func (s *sqliteSession) commit([]Job) error      { return s.run("COMMIT") }
func (s *sqliteSession) explain(err error) error { return explainSQLite(err) }

func (s *sqliteSession) abandon(cause error) error {
	_ = s.run("ROLLBACK") // fails when SQLite has already rolled back
	return explainSQLite(cause)
}

func (s *sqliteSession) run(queries ...string) error {
	for _, query := range queries {
		if _, err := s.statements.exec(query); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqliteSession) exec(query string, args []any, _ urgency) (int64, error) {
	return s.statements.exec(query, toColumns(args)...)
}

func (s *sqliteSession) query(query string, args []any, each func(Row) error) error {
	return s.statements.query(context.Background(), query, args, each)
}

func (s *sqliteSession) close() error {
	s.statements.prepared.Range(func(_, stmt any) bool { return stmt.(*sql.Stmt).Close() == nil })
	return errors.Join(s.conn.Close(), s.db.Close())
}
