package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// A Snapshot reads a database as it was at one moment, while others go on writing.
// Taking one changes nothing, not even a schema that is out of date.
type Snapshot struct {
	Reader
	// Schema is the number of its last migration.
	Schema int64
	// Key is the fingerprint of a cluster's secret key, and empty for SQLite.
	Key   string
	Close func() error
}

// Snapshot returns the database as it is now.
func (l Location) Snapshot(ctx context.Context) (s *Snapshot, err error) {
	if l.URL != "" {
		s, err = snapshotPostgres(ctx, l.URL)
	} else {
		s, err = snapshotSQLite(ctx, l.Dir)
	}
	if err != nil {
		return nil, err
	}
	if err = s.QueryRow(`SELECT MAX(version_id) FROM goose_db_version`).Scan(&s.Schema); err == nil && l.URL != "" {
		err = s.QueryRow(`SELECT COALESCE(MAX(fingerprint), '') FROM cluster_key`).Scan(&s.Key)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("this is not a database of Stepwell's: %w", err), s.Close())
	}
	return s, nil
}

func snapshotSQLite(ctx context.Context, dir string) (*Snapshot, error) {
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, errors.Join(refuseMoved(dir), fmt.Errorf("there is no database to read; name yours with --data or --database: %w", err))
	}
	db, err := openSQLite(path, "_query_only=true")
	if err != nil {
		return nil, err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	end := func() error { _ = tx.Rollback(); return db.Close() } // ending ctx has rolled it back already
	return &Snapshot{Reader: poolReader{ctx, sqliteReaders{db, &statements{on: tx}}}, Close: end}, nil
}

func snapshotPostgres(ctx context.Context, url string) (*Snapshot, error) {
	pool, err := openPool(ctx, url)
	if err != nil {
		return nil, err
	}
	defer pool.Close()
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	reader := postgresSnapshot{conn}
	const begin = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0`
	if _, err := conn.Exec(ctx, begin); err != nil {
		return nil, errors.Join(err, reader.close())
	}
	return &Snapshot{Reader: poolReader{ctx, reader}, Close: reader.close}, nil
}

type postgresSnapshot struct{ conn *pgx.Conn }

func (s postgresSnapshot) query(ctx context.Context, query string, args []any, each func(Row) error) error {
	rows, _ := s.conn.Query(ctx, query, toColumns(args)...) // the rows hold the error too
	return readRows(rows, each)
}

func (s postgresSnapshot) close() error { return s.conn.Close(context.Background()) }
