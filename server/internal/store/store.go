// Package store is the server's database: one writer that commits many callers'
// changes together, and a pool of readers.
//
// Queries are written in the SQL that SQLite and PostgreSQL share:
//
//   - Placeholders are $1, $2 and so on.
//   - Columns are TEXT, BIGINT, BOOLEAN or DOUBLE PRECISION. Migrations may also
//     say INTEGER PRIMARY KEY AUTOINCREMENT and WITHOUT ROWID, and nothing else
//     that is particular to SQLite.
//   - A time.Time is stored as a BIGINT of Unix microseconds, and the zero time as
//     NULL. A json.RawMessage is stored as TEXT, and nil as NULL. Both convert by
//     themselves, as arguments and in Scan; wrap other values in [JSON].
//   - A failed statement fails its whole Write, so expected conflicts are handled
//     with ON CONFLICT and the count of changed rows.
//   - A state change is guarded in its WHERE clause, never by an earlier read alone.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/uuid"
	_ "github.com/mattn/go-sqlite3" // registers the driver
)

// FileName is the database's name inside the data folder.
const FileName = "stepwell.db"

// Store is an open database. Its Query methods read what has been committed.
type Store struct {
	readers    *sql.DB
	statements *statements
	writer     *writer
}

// Open opens the database in dir, creating both if need be, and brings its
// schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := createFile(dir)
	if err != nil {
		return nil, fmt.Errorf("open the data folder: %w", err)
	}
	w, err := openWriter(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	readers, err := openSQLite(path, "_query_only=true&_cache_size=-8000")
	if err != nil {
		return nil, errors.Join(err, w.close())
	}
	size := max(4, runtime.GOMAXPROCS(0))
	readers.SetMaxOpenConns(size)
	readers.SetMaxIdleConns(size)
	return &Store{readers: readers, statements: &statements{on: readers}, writer: w}, nil
}

// createFile makes the file before SQLite does, so that only its owner can read
// it. SQLite gives its side files the same mode.
func createFile(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	path, err := filepath.Abs(filepath.Join(dir, FileName))
	if err != nil {
		return "", err
	}
	// An existing file is never opened here: closing it would drop the POSIX locks
	// that SQLite holds on it in this process.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, f.Close()
}

func openSQLite(path, options string) (*sql.DB, error) {
	// database/sql never shares a connection, so SQLite's own mutex is not needed.
	source := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "_mutex=no&_busy_timeout=10000&" + options}
	return sql.Open("sqlite3", source.String())
}

// Close commits the writes that were already accepted, refuses later ones, and
// closes the database. Calling it again does nothing.
func (s *Store) Close() error {
	return errors.Join(s.readers.Close(), s.writer.close())
}

// Ping reports whether the database can be read and its last commit succeeded.
func (s *Store) Ping(ctx context.Context) error {
	if s.writer.failing.Load() {
		// Nothing else may write while a load balancer keeps requests away.
		if err := s.Write(ctx, probe); err != nil {
			return err
		}
	}
	return s.readers.PingContext(ctx)
}

func probe(tx *Tx) error {
	_, err := tx.Exec(`UPDATE write_probe SET count = count + 1`)
	return err
}

// NewID returns a unique id. Ids sort by the time they were made, which keeps
// inserts at the end of an index.
func NewID() string {
	return uuid.Must(uuid.NewV7()).String()
}
