package pgtest

import (
	"sync"
	"testing"
)

// Shared returns the instance that this process's tests have in common.
var Shared = sync.OnceValues(func() (*Instance, error) { return Start("fsync = off") })

// Database returns the URL of an empty database in the shared instance.
func Database(t testing.TB) string {
	t.Helper()
	return Copy(t, "")
}

// Copy is Database with the contents of another of the shared instance's.
func Copy(t testing.TB, like string) (url string) {
	t.Helper()
	pg, err := Shared()
	if err == nil {
		url, err = pg.NewDatabase(t.Context(), like)
	}
	if err != nil {
		t.Fatal(err)
	}
	return url
}
