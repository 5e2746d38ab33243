// Package storetest opens real databases for tests.
package storetest

import (
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// New returns an empty, migrated store that is closed when the test ends.
func New(t testing.TB) *store.Store {
	t.Helper()
	return Open(t, t.TempDir())
}

// Open is New in a folder of the caller's choice, for tests that reopen a database.
func Open(t testing.TB, dir string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), dir)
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
