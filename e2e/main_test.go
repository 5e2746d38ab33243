// Package e2e tests the real program, in a real browser where it has a page.
package e2e

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
)

func TestMain(m *testing.M) {
	defer server.Cleanup()
	defer browser.Cleanup()
	m.Run()
}
