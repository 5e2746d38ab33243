// Package backup copies a whole database: to a file, from one, or from SQLite to
// PostgreSQL. A backup is itself a SQLite database, whichever kind it was taken
// from, with one more table that says which secret key it needs.
package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Result says what was copied.
type Result struct {
	Rows int64
	// HasKey says that the secret key itself was, rather than only its fingerprint.
	HasKey bool
}

// Save writes a backup of one moment of the database, which may be serving. The file
// appears only once it is whole, and never replaces another. GivenKey is the value of
// STEPWELL_SECRET_KEY.
func Save(ctx context.Context, from store.Location, givenKey, path string) (Result, error) {
	if _, err := os.Lstat(path); err == nil {
		return Result{}, fmt.Errorf("%s exists already; name a new file", path)
	}
	snapshot, err := from.Snapshot(ctx)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = snapshot.Close() }() // it has only read
	key, err := keyOf(from, snapshot, givenKey)
	if err != nil {
		return Result{}, err
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".stepwell-backup-")
	if err != nil {
		return Result{}, fmt.Errorf("write %s: %w", path, err)
	}
	defer os.RemoveAll(scratch)
	db, err := store.OpenAt(ctx, scratch, snapshot.Schema)
	if err != nil {
		return Result{}, err
	}
	rows, err := db.Fill(ctx, snapshot, key.note)
	if err := errors.Join(err, db.Close()); err != nil {
		return Result{}, err
	}
	return Result{rows, key.secret != ""}, moveWhole(filepath.Join(scratch, store.FileName), path)
}

// moveWhole moves a closed database, unless part of it is still in its log. SQLite
// leaves it there, and reports nothing, when the disk has no room for both.
func moveWhole(from, to string) error {
	if _, err := os.Stat(from + "-wal"); !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s could not be finished; its disk needs free space for twice the size of the backup", to)
	}
	return moveFile(from, to)
}

// moveFile renames a file, and returns once its new name is on disk.
func moveFile(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
