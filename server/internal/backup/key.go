package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// key is what a backup knows of the secret key. It holds the key itself only if the
// data folder did, so it is never a greater prize than what it was taken from.
type key struct{ fingerprint, secret string }

func keyOf(from store.Location, snapshot *store.Snapshot, given string) (key, error) {
	if from.URL != "" {
		return key{fingerprint: snapshot.Key}, nil
	}
	path := filepath.Join(from.Dir, auth.KeyFile)
	text, err := os.ReadFile(path)
	switch absent := errors.Is(err, os.ErrNotExist); {
	case absent && given == "":
		return key{}, nil // the server's key is in its environment, and not in ours
	case absent:
		fingerprint, err := fingerprintOf("STEPWELL_SECRET_KEY", given)
		return key{fingerprint: fingerprint}, err
	case err != nil:
		return key{}, err
	}
	fingerprint, err := fingerprintOf(path, string(text))
	return key{fingerprint, strings.TrimSpace(string(text))}, err
}

func fingerprintOf(source, secret string) (string, error) {
	box, err := auth.NewBox(secret)
	if err != nil {
		return "", fmt.Errorf("%s: %w", source, err)
	}
	return box.Fingerprint(), nil
}

func (k key) note(tx *store.Tx) error {
	return errors.Join(
		tx.Send(`CREATE TABLE backup_key (fingerprint TEXT NOT NULL, secret TEXT NOT NULL)`),
		tx.Send(`INSERT INTO backup_key (fingerprint, secret) VALUES ($1, $2)`, k.fingerprint, k.secret),
	)
}

func readKey(backup store.Reader) (k key, err error) {
	err = backup.QueryRow(`SELECT fingerprint, secret FROM backup_key`).Scan(&k.fingerprint, &k.secret)
	return k, err
}

// check fails unless a server at the target will have this key. Hint says where it is to be found.
func (k key) check(to store.Location, given, hint string) error {
	if given == "" && to.URL == "" && (k.secret != "" || k.fingerprint == "") {
		return nil
	}
	if given == "" {
		return fmt.Errorf("set STEPWELL_SECRET_KEY to the key that the data was stored with: %s", hint)
	}
	fingerprint, err := fingerprintOf("STEPWELL_SECRET_KEY", given)
	if err == nil && k.fingerprint != "" && fingerprint != k.fingerprint {
		err = fmt.Errorf("STEPWELL_SECRET_KEY is not the key that the data was stored with: %s", hint)
	}
	return err
}
