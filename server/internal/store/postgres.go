package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const (
	connectTimeout = 5 * time.Second
	// stallLimit is how long a node may sit silent inside a transaction. It is well
	// under a lease, so that a frozen node costs no other node its runs.
	stallLimit = 3 * time.Second
	poolSize   = 10
)

// ErrUnreachable means that the database did not answer, and that nothing changed.
var ErrUnreachable = fault.New(fault.Unavailable, "the server cannot reach its database; try again shortly")

// Connect opens the PostgreSQL database at a URL, and brings its schema up to date.
func Connect(ctx context.Context, url string) (*Store, error) {
	pool, err := openPool(ctx, url)
	if err != nil {
		return nil, err
	}
	session, err := newPostgresSession(pool)
	if err == nil {
		err = migratePostgres(ctx, pool)
	}
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("open database %q: %w", pool.Config().ConnConfig.Database, err)
	}
	return &Store{readers: postgresReaders{pool}, writer: startWriter(session)}, nil
}

func openPool(ctx context.Context, url string) (*pgxpool.Pool, error) {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, errors.New("the database must be a URL such as postgres://user:password@host/name; for SQLite, name a folder with --data")
	}
	config, err := pgxpool.ParseConfig(url)
	if err != nil || strings.Contains(config.ConnConfig.Database, "@") {
		// The parser's own message may quote the password, and so would a name that began at a slash in it.
		return nil, errors.New("the database URL cannot be read; check its port and options, and percent-encode any @ / ? # or % in its password")
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = poolSize
	}
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	settings := config.ConnConfig.RuntimeParams
	settings["application_name"] = cmp.Or(settings["application_name"], "stepwell")
	settings["client_encoding"] = "UTF8"
	settings["default_transaction_isolation"] = "read committed" // a writer must see what came before it got the lock
	settings["idle_in_transaction_session_timeout"] = fmt.Sprint(stallLimit.Milliseconds())
	// A plan that was made while a table was small is kept as the table grows.
	settings["enable_seqscan"], settings["jit"] = "off", "off"
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// Pool returns the connections to PostgreSQL, or nil if the database is SQLite.
func (s *Store) Pool() *pgxpool.Pool {
	readers, _ := s.readers.(postgresReaders)
	return readers.pool
}

type postgresReaders struct{ pool *pgxpool.Pool }

// query tries a second connection if the first is dead, as all are after a restart.
func (r postgresReaders) query(ctx context.Context, query string, args []any, each func(Row) error) error {
	began := false
	note := func(row Row) error { began = true; return each(row) }
	err := r.queryOnce(ctx, query, args, note)
	if errors.Is(err, errDisconnected) && !began {
		r.pool.Reset()
		err = r.queryOnce(ctx, query, args, note)
	}
	return err
}

var errDisconnected = fmt.Errorf("%w: the connection was lost", ErrUnreachable)

func (r postgresReaders) queryOnce(ctx context.Context, query string, args []any, each func(Row) error) error {
	conn, err := r.pool.Acquire(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrUnreachable, err))
	}
	defer conn.Release()
	rows, _ := conn.Query(ctx, query, toColumns(args)...) // the rows hold the error too
	if err = readRows(rows, each); err != nil && conn.Conn().IsClosed() {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: %s", errDisconnected, err.Error()))
	}
	return explainPostgres(err)
}

func readRows(rows pgx.Rows, each func(Row) error) error {
	err := eachRow(rows, each)
	rows.Close()
	return cmp.Or(rows.Err(), err)
}

func (r postgresReaders) close() error {
	r.pool.Close()
	return nil
}

func explainPostgres(err error) error {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case !ok:
		return err
	case cause.Code == "53100":
		return fault.New(fault.Unavailable, "the database's disk is full, so nothing was saved; free some space and try again")
	case cause.Code == "22021":
		return fault.New(fault.Invalid, "a name or text holds a NUL character or is not UTF-8, which PostgreSQL cannot store")
	}
	return err
}
