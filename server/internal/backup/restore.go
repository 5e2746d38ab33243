package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const serversKey = "it is in the environment of the server that the data came from"

// Restore fills an empty database from a backup, which may be of an earlier release or
// of the other kind of database. If it fails, the database stays empty.
func Restore(ctx context.Context, path string, to store.Location, givenKey string) (Result, error) {
	scratch, err := os.MkdirTemp("", "stepwell-restore-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(scratch)
	if err := copyFile(path, filepath.Join(scratch, store.FileName)); err != nil {
		return Result{}, err
	}
	snapshot, err := upgraded(ctx, scratch)
	if err != nil {
		return Result{}, fmt.Errorf("%s cannot be read as a backup: %w", path, err)
	}
	defer func() { _ = snapshot.Close() }() // it has only read
	key, err := readKey(snapshot)
	if err != nil {
		return Result{}, fmt.Errorf("%s was not made by stepwell backup", path)
	}
	hint := serversKey
	if key.secret != "" {
		hint = "it is in the backup; restore that to a folder, whose " + auth.KeyFile + " then holds it"
	}
	if err := key.check(to, givenKey, hint); err != nil {
		return Result{}, err
	}
	if to.URL != "" {
		return fillCluster(ctx, to, snapshot, key)
	}
	return fillFolder(ctx, to, snapshot, key)
}

// Move copies the database of a folder, whose server must be stopped, to an empty one in
// PostgreSQL. It then sets the old one aside, so that no run can go on in both.
func Move(ctx context.Context, dir, url, givenKey string) (Result, error) {
	from, to := store.Location{Dir: dir}, store.Location{URL: url}
	found, err := from.Snapshot(ctx)
	if err != nil {
		return Result{}, err
	}
	release, err := store.Reserve(dir)
	if err := errors.Join(err, found.Close()); err != nil {
		return Result{}, err
	}
	defer func() { _ = release() }() // the lock also ends with the process
	key, err := keyOf(from, nil, "")
	if err != nil {
		return Result{}, err
	}
	hint := serversKey
	if key.secret != "" {
		hint = "it is in " + filepath.Join(dir, auth.KeyFile)
	}
	if err := key.check(to, givenKey, hint); err != nil {
		return Result{}, err
	}
	snapshot, err := upgraded(ctx, dir)
	if err != nil {
		return Result{}, err
	}
	result, err := fillCluster(ctx, to, snapshot, key)
	if err := errors.Join(err, snapshot.Close()); err != nil {
		return Result{}, err
	}
	return result, moveFile(filepath.Join(dir, store.FileName), filepath.Join(dir, store.MovedFile))
}

// upgraded brings a folder's database up to date, and returns a snapshot of it.
func upgraded(ctx context.Context, dir string) (*store.Snapshot, error) {
	db, err := store.Open(ctx, dir)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return nil, err
	}
	return store.Location{Dir: dir}.Snapshot(ctx)
}

func fillCluster(ctx context.Context, to store.Location, snapshot *store.Snapshot, k key) (Result, error) {
	db, err := to.Open(ctx)
	if err != nil {
		return Result{}, err
	}
	rows, err := db.Fill(ctx, snapshot, func(tx *store.Tx) error {
		if k.fingerprint == "" {
			return nil
		}
		return store.AgreeOnKey(tx, k.fingerprint)
	})
	return Result{Rows: rows}, errors.Join(err, db.Close())
}

func fillFolder(ctx context.Context, to store.Location, snapshot *store.Snapshot, k key) (Result, error) {
	release, err := store.Reserve(to.Dir)
	if err != nil {
		return Result{}, err
	}
	db, err := to.Open(ctx)
	if err != nil {
		return Result{}, errors.Join(err, release())
	}
	// The key is written once the database is known to be empty, and before its rows count.
	rows, err := db.Fill(ctx, snapshot, func(*store.Tx) error {
		if k.secret == "" {
			return nil
		}
		return auth.SaveKey(to.Dir, k.secret)
	})
	return Result{rows, k.secret != ""}, errors.Join(err, db.Close(), release())
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
