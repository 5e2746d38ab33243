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

	"github.com/mattn/go-sqlite3"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// FileName is the database's name inside the data folder.
const FileName = "stepwell.db"

// Open opens the SQLite database in dir, creating both if need be, and brings its
// schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	return openFolder(ctx, dir, newestSchema)
}

func openFolder(ctx context.Context, dir string, schema int64) (*Store, error) {
	if err := refuseMoved(dir); err != nil {
		return nil, err
	}
	path, err := createFile(dir)
	if err != nil {
		return nil, fmt.Errorf("open the data folder: %w", err)
	}
	session, err := openSQLiteSession(ctx, path, schema)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool, err := openSQLite(path, "_query_only=true&_cache_size=-8000")
	if err != nil {
		return nil, errors.Join(err, session.close())
	}
	size := max(4, runtime.GOMAXPROCS(0))
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return &Store{readers: sqliteReaders{pool, &statements{on: pool}}, writer: startWriter(session)}, nil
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

type sqliteReaders struct {
	pool *sql.DB
	*statements
}

func (r sqliteReaders) close() error { return r.pool.Close() }

// explainSQLite names the failures that an operator can mend.
func explainSQLite(err error) error {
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
