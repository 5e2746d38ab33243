package limittest

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
)

// The other direction needs no test of its own: one that names no row fails as it runs.
func TestEveryStatedLimitIsNamedByATest(t *testing.T) {
	var tests strings.Builder
	files := os.DirFS(root())
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".git") && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, path)
		if strings.Contains(string(source), `/limittest"`) {
			tests.Write(source)
		}
		return err
	})
	rows, unread := stated()
	if err != nil || unread != nil || len(rows) == 0 {
		t.Fatalf("%d rows were read: %v, %v", len(rows), err, unread)
	}
	for _, name := range page.SortedKeys(rows) {
		if !strings.Contains(tests.String(), strconv.Quote(name)) {
			t.Errorf("no test tries the limit %q", name)
		}
	}
}
