// Package store is the server's database: one writer that commits many callers'
// changes together, and a pool of readers. It is SQLite in a folder, or PostgreSQL.
// On either, writes take effect one at a time, however many nodes make them.
//
// Queries are written in the SQL that SQLite and PostgreSQL share:
//
//   - Placeholders are $1, $2 and so on.
//   - Columns are TEXT, BLOB, BIGINT, BOOLEAN or DOUBLE PRECISION. Migrations may
//     also say INTEGER PRIMARY KEY AUTOINCREMENT and WITHOUT ROWID, and nothing else
//     that is particular to SQLite. They add no rows, and a table comes after those
//     that it refers to. Text sorts by its bytes.
//   - A table whose rows are rewritten many times has /* often updated */ after its columns.
//   - A time.Time is stored as a BIGINT of Unix microseconds, and the zero time as
//     NULL. A json.RawMessage is stored as TEXT, and nil as NULL. Both convert by
//     themselves, as arguments and in Scan; wrap other values in [JSON].
//   - A failed statement fails its whole Write, so expected conflicts are handled
//     with ON CONFLICT and the count of changed rows.
//   - A state change is guarded inside its Write, never by an earlier read alone.
package store

import (
	"context"
	"errors"

	"github.com/google/uuid"
)

// Store is an open database.
type Store struct {
	readers readers
	writer  *writer
}

// readers answer queries outside any write.
type readers interface {
	query(ctx context.Context, query string, args []any, each func(Row) error) error
	close() error
}

// Location says where a database is: in PostgreSQL if URL is set, else in a folder.
type Location struct{ Dir, URL string }

// Open opens the database, and brings its schema up to date.
func (l Location) Open(ctx context.Context) (*Store, error) {
	if l.URL != "" {
		return Connect(ctx, l.URL)
	}
	return Open(ctx, l.Dir)
}

// Close commits the writes that were already accepted, refuses later ones, and
// closes the database. Calling it again does nothing.
func (s *Store) Close() error {
	return errors.Join(s.writer.close(), s.readers.close())
}

// Ping reports whether the database can be read and its last commit succeeded.
func (s *Store) Ping(ctx context.Context) error {
	if s.writer.failing.Load() {
		// Nothing else may write while a load balancer keeps requests away.
		if err := s.Write(ctx, probe); err != nil {
			return err
		}
	}
	return s.Read(ctx).Query(`SELECT 1`, nil, func(Row) error { return nil })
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
