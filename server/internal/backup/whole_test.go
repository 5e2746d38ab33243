package backup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

func TestAFileWhoseRowsAreStillInItsLogIsNoBackup(t *testing.T) {
	dir := t.TempDir()
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := moveWhole(filepath.Join(dir, store.FileName), filepath.Join(dir, "backup")); !strings.Contains(fmt.Sprint(err), "free space") {
		t.Errorf("got %v", err)
	}
}
