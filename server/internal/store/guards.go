package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// MovedFile is what the database of a folder is renamed to once it has moved to PostgreSQL.
const MovedFile = FileName + ".moved"

// Reserve keeps a data folder for one server, until release is called or the
// process ends. Commands that only read or add to the database need not call it.
func Reserve(dir string) (release func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("open the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	if ours, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	} else if !ours {
		return nil, fmt.Errorf("another stepwell server is using %s; stop it first, or for several servers use PostgreSQL with --database", dir)
	}
	return lock.Unlock, nil
}

// refuseMoved keeps a forgotten --database from starting an empty server in the old folder.
func refuseMoved(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, MovedFile)); err != nil {
		return nil
	}
	return fmt.Errorf("the database in %s has moved to PostgreSQL; use --database, or to go back rename %s to %s", dir, MovedFile, FileName)
}

// AgreeOnKey records the fingerprint of a cluster's secret key, or fails if it has another.
func AgreeOnKey(tx *Tx, fingerprint string) error {
	var agreed string
	err := tx.QueryRow(`INSERT INTO cluster_key (one, fingerprint) VALUES (true, $1)
		ON CONFLICT (one) DO UPDATE SET one = true RETURNING fingerprint`, fingerprint).Scan(&agreed)
	if err == nil && agreed != fingerprint {
		return errors.New("STEPWELL_SECRET_KEY is not the key that this database uses; give every node the same one")
	}
	return err
}
