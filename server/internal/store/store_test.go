package store

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	goleak.VerifyTestMain(m)
}

// anywhere is a new database of the kind that is selected.
func anywhere(t testing.TB) Location {
	if pgtest.Selected() {
		return Location{URL: pgtest.Database(t)}
	}
	return Location{Dir: t.TempDir()}
}

func open(t testing.TB, location Location) *Store {
	t.Helper()
	s, err := location.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	exec(t, s, `CREATE TABLE IF NOT EXISTS notes (id BIGINT PRIMARY KEY, body TEXT, at BIGINT)`)
	return s
}

func exec(t testing.TB, s *Store, query string, args ...any) {
	t.Helper()
	if err := s.Write(t.Context(), func(tx *Tx) error { _, err := tx.Exec(query, args...); return err }); err != nil {
		t.Fatal(err)
	}
}

func addNote(tx *Tx, id int, body string) error {
	_, err := tx.Exec(`INSERT INTO notes (id, body) VALUES ($1, $2)`, id, body)
	return err
}

func noteIDs(t testing.TB, s *Store) []int {
	t.Helper()
	ids, err := All(s.Read(t.Context()), func(r Row) (id int, err error) { err = r.Scan(&id); return id, err }, `SELECT id FROM notes ORDER BY id`)
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

// together runs the changes in one transaction, and returns each one's error.
func together(s *Store, changes ...func(*Tx) error) []error {
	return togetherAs(s, func(int) bool { return false }, changes...)
}

func togetherAs(s *Store, repeatable func(i int) bool, changes ...func(*Tx) error) []error {
	queued := make(chan struct{})
	hold := func(*Tx) error { <-queued; return nil }
	var writes []*write
	for i, change := range append([]func(*Tx) error{hold}, changes...) {
		w := &write{ctx: context.Background(), change: change, repeatable: i > 0 && repeatable(i-1), done: make(chan struct{})}
		writes = append(writes, w)
		s.writer.queue <- w
	}
	close(queued)
	var errs []error
	for _, w := range writes {
		<-w.done
		errs = append(errs, w.err)
	}
	return errs[1:]
}

func TestWritesThatShareACommitFailAlone(t *testing.T) {
	s := open(t, anywhere(t))
	endings := map[string]func(tx *Tx, id int) error{
		"succeeds":              func(tx *Tx, id int) error { _, err := changeNote.Likely(tx, id, "done"); return err },
		"returns an error":      func(*Tx, int) error { return errors.New("no") },
		"panics":                func(*Tx, int) error { panic("no") },
		"breaks a constraint":   func(tx *Tx, id int) error { return addNote(tx, id, "") },
		"overlooks that error":  func(tx *Tx, id int) error { _ = addNote(tx, id, ""); _ = addNote(tx, -id, ""); return nil },
		"sends a bad statement": func(tx *Tx, id int) error { return tx.Send(`INSERT INTO notes (id) VALUES ($1)`, id) },
		"sends a bad row":       func(tx *Tx, id int) error { return insertNote.Send(tx, id, "") },
		"cannot be prepared":    func(tx *Tx, _ int) error { return tx.Send(`DELETE FROM nowhere`) },
		"guesses wrong": func(tx *Tx, _ int) error {
			if changed, err := changeNote.Likely(tx, 0, ""); changed != 0 {
				return err
			}
			return errors.New("no such note")
		},
	}
	names := []string{"succeeds", "succeeds", "succeeds", "sends a bad statement", "sends a bad row", "cannot be prepared", "guesses wrong", "returns an error", "panics", "breaks a constraint", "overlooks that error"}
	rapid.Check(t, func(rt *rapid.T) {
		exec(t, s, `DELETE FROM notes`)
		plan := rapid.SliceOfN(rapid.SampledFrom(names), 1, 12).Draw(rt, "plan")
		var changes []func(*Tx) error
		var want, announced []int
		for i, name := range plan {
			changes = append(changes, func(tx *Tx) error {
				tx.AfterCommit(func() { announced = append(announced, i+1) })
				return errors.Join(addNote(tx, i+1, ""), endings[name](tx, i+1))
			})
			if name == "succeeds" {
				want = append(want, i+1)
			}
		}
		repeatable := rapid.SliceOfN(rapid.Bool(), len(plan), len(plan)).Draw(rt, "repeatable")
		for i, err := range togetherAs(s, func(i int) bool { return repeatable[i] }, changes...) {
			if (err == nil) != (plan[i] == "succeeds") {
				rt.Fatalf("a write that %s gave %v", plan[i], err)
			}
		}
		if got := noteIDs(t, s); !slices.Equal(got, want) || !slices.Equal(announced, want) {
			rt.Fatalf("stored %v and announced %v, want %v", got, announced, want)
		}
	})
}

func TestNothingShowsBeforeTheCommit(t *testing.T) {
	s := open(t, anywhere(t))
	var during, after []int
	together(s,
		func(tx *Tx) error {
			tx.AfterCommit(func() { after = noteIDs(t, s) })
			return addNote(tx, 1, "")
		},
		func(tx *Tx) error { during = noteIDs(t, s); return addNote(tx, 2, "") },
	)
	if len(during) != 0 || !slices.Equal(after, []int{1, 2}) {
		t.Errorf("readers saw %v before the commit and %v in its hook", during, after)
	}
}

func TestAFullDiskFailsClearlyAndRecovers(t *testing.T) {
	s := open(t, Location{Dir: t.TempDir()})
	exec(t, s, `INSERT INTO notes (id) VALUES (1)`)
	exec(t, s, `PRAGMA max_page_count = 1`) // no more pages than it has
	errs := together(s,
		func(tx *Tx) error { return addNote(tx, 2, "") },
		func(tx *Tx) error { return addNote(tx, 3, strings.Repeat("x", 1<<20)) },
		func(tx *Tx) error { return addNote(tx, 4, "") },
	)
	if !fault.Is(errs[1], fault.Unavailable) || !strings.Contains(errs[1].Error(), "disk is full") {
		t.Errorf("the large write gave %v", errs[1])
	}
	want := []int{1}
	for i, err := range errs {
		if err == nil {
			want = append(want, i+2)
		}
	}
	if got := noteIDs(t, s); !slices.Equal(got, want) {
		t.Errorf("stored %v, but acknowledged %v", got, want)
	}
	exec(t, s, `PRAGMA max_page_count = 100000`)
	exec(t, s, `INSERT INTO notes (id, body) VALUES (3, $1)`, strings.Repeat("x", 1<<20))
	if err := s.Ping(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestCloseKeepsWhatItAcknowledged(t *testing.T) {
	dir := anywhere(t)
	dir.Dir = filepath.Join(t.TempDir(), "a folder?#%")
	s := open(t, dir)
	errs := make([]error, 200)
	var writers sync.WaitGroup
	for i := range errs {
		writers.Go(func() {
			if errs[i] = s.Write(t.Context(), func(tx *Tx) error { return addNote(tx, i, "") }); i == 50 {
				_ = s.Close()
			}
		})
	}
	writers.Wait()
	stored := noteIDs(t, open(t, dir))
	for i, err := range errs {
		if (err == nil) != slices.Contains(stored, i) || err != nil && !errors.Is(err, ErrClosed) {
			t.Errorf("write %d gave %v; stored: %v", i, err, slices.Contains(stored, i))
		}
	}
}

func TestTheFileIsPrivate(t *testing.T) {
	dir := t.TempDir()
	open(t, Location{Dir: dir})
	if info, err := os.Stat(filepath.Join(dir, FileName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v (%v), want it private", info, err)
	}
}

func TestACancelledWriteChangesNothing(t *testing.T) {
	s := open(t, anywhere(t))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Write(ctx, func(tx *Tx) error { return addNote(tx, 1, "") }); !errors.Is(err, context.Canceled) || len(noteIDs(t, s)) > 0 {
		t.Errorf("got %v, and stored %v", err, noteIDs(t, s))
	}
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	s := open(t, anywhere(t))
	for id, want := range []struct {
		body json.RawMessage
		at   time.Time
	}{{json.RawMessage(`{"a":"é"}`), Now()}, {}} {
		exec(t, s, `INSERT INTO notes (at, body, id) VALUES ($3, $2, $1)`, id, want.body, want.at)
		body, at := json.RawMessage("old"), time.Now()
		err := s.Read(t.Context()).QueryRow(`SELECT body, at FROM notes WHERE id = $1`, id).Scan(&body, &at)
		if err != nil || string(body) != string(want.body) || !at.Equal(want.at) {
			t.Errorf("got %q at %v (%v), want %q at %v", body, at, err, want.body, want.at)
		}
	}
	if err := s.Read(t.Context()).QueryRow(`SELECT id FROM notes WHERE id = 9`).Scan(new(int)); !errors.Is(err, ErrNoRows) {
		t.Errorf("a missing row gave %v", err)
	}
}

func TestEveryCommitIsSynced(t *testing.T) {
	var level int
	err := open(t, Location{Dir: t.TempDir()}).Write(t.Context(), func(tx *Tx) error { return tx.QueryRow(`PRAGMA synchronous`).Scan(&level) })
	if err != nil || level != 2 {
		t.Errorf("synchronous is %d (%v), want 2, which is FULL", level, err)
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	dir := anywhere(t)
	exec(t, open(t, dir), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	if _, err := dir.Open(t.Context()); !strings.Contains(fmt.Sprint(err), "newer release") {
		t.Errorf("got %v", err)
	}
}
