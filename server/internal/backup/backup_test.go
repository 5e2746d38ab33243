package backup_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/backup"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func place(t *testing.T, kind string) store.Location {
	if kind == "postgres" {
		return store.Location{URL: storetest.Postgres(t)}
	}
	return store.Location{Dir: filepath.Join(t.TempDir(), "data")}
}

func serve(t *testing.T, at store.Location, key string) *nodetest.Server {
	return nodetest.Start(t, nodetest.Env(map[string]string{"STEPWELL_SECRET_KEY": key}), func(c *node.Config) { c.Data, c.Database = at.Dir, at.URL })
}

// stock gives a server a receipt, and a flow that asks and then calls a tool with a sealed header.
func stock(t *testing.T, s *nodetest.Server) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, "%q", r.Header.Get("X-Key"))
	}))
	t.Cleanup(echo.Close)
	s.Do(http.MethodPut, "/api/tools/pay", fmt.Sprintf(`{"type": "http", "url": %q, "headers": {"X-Key": "sesame"}}`, echo.URL))
	s.Do(http.MethodPost, "/api/flows", `{"name": "pay", "definition": {"flowKind": "workflow", "entry": "ask", "edges": [{"from": "ask", "to": "pay"}],
		"nodes": [{"id": "ask", "type": "human", "inputType": "confirmation", "prompt": "Pay é?"}, {"id": "pay", "type": "tool", "tool": "pay"}]}}`).Want(http.StatusCreated)
	s.Do(http.MethodPost, "/api/flows/pay/versions", `{"version": "1.0.0"}`).Want(http.StatusCreated)
	s.PutApp("shop", tabtest.Origin)
	tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "t").Deliver(page.Receipt{ID: "before", OK: true})
}

// finish answers every run with the token of the old server, and returns how many there are.
func finish(t *testing.T, c apitest.Client) int {
	ids := c.Get("/api/flowRuns?limit=1000").Field("value.#.id").Array()
	for _, id := range ids {
		path := "/api/flowRuns/" + id.String()
		apitest.Eventually(t, "the run asks", func() bool { return c.Get(path).Field("status").String() == "WaitingForInput" })
		c.Do(http.MethodPost, path+"/inputs/"+c.Get(path+"/inputs").Field("value.0.id").String()+"/response", `{"value": true}`).Want(http.StatusAccepted)
	}
	for _, id := range ids {
		path := "/api/flowRuns/" + id.String()
		apitest.Eventually(t, "the run ends", func() bool { return c.Get(path).Field("endedAt").Exists() })
		if run := c.Get(path); run.Field("output").String() != "sesame" {
			t.Fatalf("the run ended as %s", run.Body)
		}
	}
	tabtest.Connect(t, c.URL, "shop", c.PageToken("shop", "ada"), "t").Deliver(page.Receipt{ID: "after"})
	if got := c.Get("/api/receipts").Field("value.#.id").Raw; got != `["after","before"]` {
		t.Errorf("the receipts are %s", got)
	}
	return len(ids)
}

func TestABackupUnderLoadRestoresWhole(t *testing.T) {
	for _, c := range []struct{ from, to, key string }{
		{"sqlite", "sqlite", ""}, {"sqlite", "postgres", pgtest.SecretKey}, {"postgres", "sqlite", pgtest.SecretKey}, {"postgres", "postgres", pgtest.SecretKey},
	} {
		t.Run(c.from+" to "+c.to, func(t *testing.T) {
			t.Parallel()
			from, to, file := place(t, c.from), place(t, c.to), filepath.Join(t.TempDir(), "backup")
			old := serve(t, from, c.key)
			stock(t, old)
			var accepted atomic.Int64
			var saved atomic.Bool
			var clients sync.WaitGroup
			for range 4 {
				clients.Go(func() {
					for !saved.Load() && accepted.Load() < 300 {
						old.Do(http.MethodPost, "/api/flows/pay/runs", `{}`).Want(http.StatusAccepted)
						accepted.Add(1)
					}
				})
			}
			apitest.Eventually(t, "there is load", func() bool { return accepted.Load() >= 20 })
			before := int(accepted.Load())
			result, err := backup.Save(t.Context(), from, c.key, file)
			saved.Store(true)
			if clients.Wait(); err != nil || result.HasKey != (c.key == "") || must(os.Stat(file)).Mode().Perm() != 0o600 {
				t.Fatalf("saved %+v, %v", result, err)
			}
			if restored := must(backup.Restore(t.Context(), file, to, c.key)); restored.Rows != result.Rows {
				t.Errorf("saved %d rows and restored %d", result.Rows, restored.Rows)
			}
			if runs := finish(t, serve(t, to, c.key).As(old.Token)); runs < before {
				t.Errorf("%d runs were accepted before the backup, and %d restored", before, runs)
			}
		})
	}
}

func wantRefusal(t *testing.T, says string) func(backup.Result, error) {
	return func(_ backup.Result, err error) {
		t.Helper()
		if !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAMoveKeepsParkedRunsAndKeysAndRetiresTheFolder(t *testing.T) {
	from, to := place(t, "sqlite"), place(t, "postgres")
	old := serve(t, from, "")
	stock(t, old)
	old.Do(http.MethodPost, "/api/flows/pay/runs?wait=30s", `{}`).Want(http.StatusOK)
	key := string(must(os.ReadFile(filepath.Join(from.Dir, auth.KeyFile))))
	wantRefusal(t, "another stepwell server")(backup.Move(t.Context(), from.Dir, to.URL, key))
	must(0, old.Node.Close())
	wantRefusal(t, auth.KeyFile)(backup.Move(t.Context(), from.Dir, to.URL, ""))
	wantRefusal(t, "is not the key")(backup.Move(t.Context(), from.Dir, to.URL, pgtest.SecretKey))
	must(backup.Move(t.Context(), from.Dir, to.URL, key))
	if runs := finish(t, serve(t, to, key).As(old.Token)); runs != 1 {
		t.Errorf("%d runs moved", runs)
	}
	_, err := from.Open(t.Context())
	wantRefusal(t, "has moved to PostgreSQL")(backup.Result{}, err)
}

func TestTextThatOnlySQLiteStoresDoesNotRuleOutAMove(t *testing.T) {
	from, to := place(t, "sqlite"), place(t, "postgres")
	old := serve(t, from, pgtest.SecretKey)
	old.PutApp("shop", tabtest.Origin)
	ada := old.PageToken("shop", "ada")
	old.As(ada).Do(http.MethodPost, "/api/assistant/conversations/c/messages", `{"text": "Hi", "tab": "a\u0000"}`).Want(http.StatusAccepted)
	must(0, old.Node.Close())
	must(backup.Move(t.Context(), from.Dir, to.URL, pgtest.SecretKey))
	serve(t, to, pgtest.SecretKey).As(ada).Get("/api/assistant/conversations/c")
}

func TestAFolderHasOneKeyAndItsBackupHoldsThatOne(t *testing.T) {
	from, to, file := place(t, "sqlite"), place(t, "sqlite"), filepath.Join(t.TempDir(), "backup")
	old := serve(t, from, "")
	stock(t, old)
	old.Do(http.MethodPost, "/api/flows/pay/runs", `{}`).Want(http.StatusAccepted)
	must(backup.Save(t.Context(), from, pgtest.SecretKey, file))
	must(backup.Restore(t.Context(), file, to, ""))
	finish(t, serve(t, to, string(must(os.ReadFile(filepath.Join(from.Dir, auth.KeyFile))))).As(old.Token))

	must(0, old.Node.Close())
	config := old.Node.Config
	nodetest.Env(map[string]string{"STEPWELL_SECRET_KEY": pgtest.SecretKey})(&config)
	_, err := node.Start(t.Context(), config)
	wantRefusal(t, "is not the key in "+from.Dir)(backup.Result{}, err)
}

func TestWhatWouldLoseDataIsRefused(t *testing.T) {
	ctx, from, dir := t.Context(), place(t, "sqlite"), t.TempDir()
	file, cutShort := filepath.Join(dir, "backup"), filepath.Join(dir, "cut")
	s := serve(t, from, pgtest.SecretKey)
	must(backup.Save(ctx, from, pgtest.SecretKey, file))
	whole := must(os.ReadFile(file))
	must(0, os.WriteFile(cutShort, whole[:len(whole)/2], 0o600))

	wantRefusal(t, "exists already")(backup.Save(ctx, from, "", file))
	wantRefusal(t, "there is no database")(backup.Save(ctx, place(t, "sqlite"), "", file+"2"))
	wantRefusal(t, "cannot be read as a backup")(backup.Restore(ctx, cutShort, place(t, "sqlite"), pgtest.SecretKey))
	wantRefusal(t, "set STEPWELL_SECRET_KEY")(backup.Restore(ctx, file, place(t, "sqlite"), ""))
	wantRefusal(t, "is not the key")(backup.Restore(ctx, file, place(t, "postgres"), strings.Repeat("a", 64)))
	wantRefusal(t, "another stepwell server")(backup.Restore(ctx, file, from, pgtest.SecretKey))
	must(0, s.Node.Close())
	wantRefusal(t, "is in use")(backup.Restore(ctx, file, from, pgtest.SecretKey))
	wantRefusal(t, "was not made by stepwell backup")(backup.Restore(ctx, filepath.Join(from.Dir, store.FileName), place(t, "sqlite"), ""))
}

func TestAnEarlierReleaseIsSavedAsItIsAndRestoredUpToDate(t *testing.T) {
	ctx, from, to, file := t.Context(), place(t, "sqlite"), place(t, "sqlite"), filepath.Join(t.TempDir(), "backup")
	db := must(store.OpenAt(ctx, from.Dir, 1))
	defer db.Close()
	must(0, db.Write(ctx, func(tx *store.Tx) error { return tx.Send(`INSERT INTO apps VALUES ('shop', '[]', 1, 1)`) }))
	must(backup.Save(ctx, from, "", file))
	must(backup.Restore(ctx, file, to, ""))
	serve(t, to, "").Get("/api/apps/shop")
	if db.Read(ctx).QueryRow(`SELECT COUNT(*) FROM runs`).Scan(new(int)) == nil {
		t.Error("taking the backup upgraded the database")
	}
}
