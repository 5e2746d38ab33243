// Package checkout finds the project's files, from whichever folder a test runs in.
package checkout

import (
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var moduleFile = sync.OnceValues(func() ([]byte, error) { return exec.Command("go", "env", "GOMOD").Output() })

// Path returns the absolute path of a file or folder, given from the project's root.
func Path(t testing.TB, name string) string {
	t.Helper()
	module, err := moduleFile()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(filepath.Dir(strings.TrimSpace(string(module))), name)
}
