// Package storetest opens real databases for tests. They are SQLite, unless
// STEPWELL_TEST_DATABASE is "postgres".
package storetest

import (
	"context"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// New returns an empty, migrated store that is closed when the test ends.
func New(t testing.TB) *store.Store {
	t.Helper()
	return At(t, Location(t))
}

// Open is New with SQLite in a folder of the caller's choice.
func Open(t testing.TB, dir string) *store.Store {
	t.Helper()
	return At(t, store.Location{Dir: dir})
}

// At opens a database until the test ends.
func At(t testing.TB, location store.Location) *store.Store {
	t.Helper()
	db, err := location.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}

// Location returns the place of a new database, of the kind that is selected.
func Location(t testing.TB) store.Location {
	t.Helper()
	if pgtest.Selected() {
		return store.Location{Dir: t.TempDir(), URL: Postgres(t)}
	}
	return store.Location{Dir: t.TempDir()}
}

// Postgres returns the URL of a new PostgreSQL database, whatever is selected.
func Postgres(t testing.TB) string {
	t.Helper()
	url, err := template()
	if err != nil {
		t.Fatal(err)
	}
	return pgtest.Copy(t, url)
}

// template is migrated once, since copying it is quicker than migrating.
var template = sync.OnceValues(func() (string, error) {
	pg, err := pgtest.Shared()
	if err != nil {
		return "", err
	}
	url, err := pg.NewDatabase(context.Background(), "")
	if err != nil {
		return "", err
	}
	db, err := store.Connect(context.Background(), url)
	if err != nil {
		return "", err
	}
	return url, db.Close()
})
