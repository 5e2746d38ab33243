// Package limittest tries both sides of the limits in docs/limits.md. A test names a row
// by its heading and first cell, and gets the number from that page, so the page cannot
// differ from the program. This package's own test fails if a row is named by no test.
package limittest

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

// Soaking says that there is time for the limits that take long to reach.
var Soaking = os.Getenv("STEPWELL_SOAK") == "1"

func find(t testing.TB, name string) row {
	t.Helper()
	rows, err := stated()
	if err != nil {
		t.Fatalf("docs/limits.md: %v", err)
	}
	found, ok := rows[name]
	if !ok {
		t.Fatalf("docs/limits.md has no row %q%s", name, page.Suggest(name, page.SortedKeys(rows)))
	}
	return found
}

// Number returns a limit: a count, or bytes, or seconds.
func Number(t testing.TB, name string) int {
	t.Helper()
	return find(t, name).number
}

// Duration returns a limit of time.
func Duration(t testing.TB, name string) time.Duration {
	t.Helper()
	return time.Duration(Number(t, name)) * time.Second
}

// Refuses checks that try succeeds with the limit, and fails with one more. That error
// must hold says, and the status or code that the row gives.
func Refuses(t testing.TB, name, says string, try func(n int) error) {
	t.Helper()
	limit := Number(t, name)
	judge(t, name, says, try(limit), try(limit+1))
}

// RefusesNear is Refuses for a size that a test cannot hit to the byte. It misses
// the limit by a hundredth on each side.
func RefusesNear(t testing.TB, name, says string, try func(n int) error) {
	t.Helper()
	limit := Number(t, name)
	judge(t, name, says, try(limit-limit/100), try(limit+limit/100))
}

// Keeps checks that as many things as the limit are all kept, and that of one more only as many are.
func Keeps(t testing.TB, name string, kept func(n int) int) {
	t.Helper()
	limit := Number(t, name)
	for _, n := range []int{limit, limit + 1} {
		if got := kept(n); got != limit {
			t.Errorf("%s: %d of %d were kept, want %d", name, got, n, limit)
		}
	}
}

// Waits is RefusesNear for a limit of time. Each try has a bubble of testing/synctest,
// so a day passes at once.
func Waits(t *testing.T, name, says string, try func(t *testing.T, d time.Duration) error) {
	t.Helper()
	limit := Duration(t, name)
	var within, past error
	synctest.Test(t, func(t *testing.T) { within = try(t, limit-limit/100) })
	synctest.Test(t, func(t *testing.T) { past = try(t, limit+limit/100) })
	judge(t, name, says, within, past)
}

// ErrorIf is for a limit whose outcome is no error: it gives a try one to return.
func ErrorIf(happened bool, what string) error {
	if happened {
		return errors.New(what)
	}
	return nil
}

func judge(t testing.TB, name, says string, within, past error) {
	t.Helper()
	if within != nil {
		t.Errorf("%s: within the limit: %.500v", name, within)
	}
	if outcome := find(t, name).outcome; past == nil || !strings.Contains(past.Error(), says) || !strings.Contains(past.Error(), outcome) {
		t.Errorf("%s: past the limit: %.500v\nwant %s with %q", name, past, outcome, says)
	}
}
