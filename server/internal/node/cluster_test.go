package node_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func awaitTabs(t *testing.T, s *nodetest.Server, want string) {
	t.Helper()
	apitest.Eventually(t, "the node lists "+want, func() bool { return s.Get("/api/pages").Field("value.#.catalogue.tools.0.id").Raw == want })
}

func TestARunDrivesATabOnANodeThatWasThereFirst(t *testing.T) {
	on := nodetest.On(storetest.Postgres(t))
	first := nodetest.Start(t, on)
	first.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, first.URL, "shop", first.PageToken("shop", "ada"), "t", "save")
	late := nodetest.Start(t, on)
	awaitTabs(t, late, `["save"]`)

	late.Do(http.MethodPost, "/api/flows", `{"name": "keep", "definition": {"flowKind": "page", "app": "shop", "steps": [{"action": "save"}]}}`).Want(http.StatusCreated)
	late.Do(http.MethodPost, "/api/flows/keep/versions", `{"version": "1.0.0"}`).Want(http.StatusCreated)
	for len(tab.Await(wire.Flows).Flows) == 0 {
		t.Log("the tab has no hosted flow yet")
	}
	id := late.Do(http.MethodPost, "/api/flows/keep/runs", `{"subject": {"app": "shop", "user": "ada"}}`).Want(http.StatusAccepted).Field("id").String()
	note := strings.Repeat("far more than one notification holds ", 2000)
	tab.Answer(tab.Await(wire.Call), page.Receipt{ID: "r", OK: true, Notes: []string{note}})
	if stream := first.Get("/api/flowRuns/" + id + "/events").Body; !strings.Contains(string(stream), "run.succeeded") {
		t.Fatalf("the other node streamed %.2000s", stream)
	}
	if got := first.Get("/api/flowRuns/" + id).Field("output.notes.0").String(); got != note {
		t.Errorf("the run has a note of %d bytes, want %d", len(got), len(note))
	}
	_ = tab.Conn.CloseNow()
	awaitTabs(t, late, `[]`)
}

func TestANodeCatchesUpOnWhatItWasNotTold(t *testing.T) {
	on := nodetest.On(storetest.Postgres(t))
	a, b := nodetest.Start(t, on), nodetest.Start(t, on)
	a.PutApp("shop", tabtest.Origin)
	revoked := tabtest.Connect(t, a.URL, "shop", a.PageToken("shop", "ada"), "t", "old")
	kept := tabtest.Connect(t, a.URL, "shop", a.PageToken("shop", "bob"), "t", "old")
	awaitTabs(t, b, `["old","old"]`)
	err := b.Node.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Send(`UPDATE tokens SET revoked_at = 1 WHERE user_id = 'ada'`) })
	if err == nil {
		_, err = b.Node.DB.Pool().Exec(t.Context(), `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND query = 'LISTEN stepwell_bus'`)
	}
	if err != nil {
		t.Fatal(err)
	}
	kept.Offer("new")
	if closed := revoked.AwaitClose(); closed.Code != wire.CloseToken {
		t.Errorf("the revoked tab was closed with %v", closed)
	}
	awaitTabs(t, b, `["new"]`)
}

func TestWhatCannotShareADatabaseIsRefused(t *testing.T) {
	onFolder, inCluster := nodetest.Start(t, nodetest.SQLite), nodetest.Start(t, nodetest.On(storetest.Postgres(t)))
	for _, c := range []struct {
		like      *nodetest.Server
		key, says string
	}{
		{onFolder, "", "another stepwell server is using " + onFolder.Node.Data},
		{inCluster, "", "PostgreSQL needs STEPWELL_SECRET_KEY"},
		{inCluster, strings.Repeat("a", 64), "not the key that this database uses"},
	} {
		config := c.like.Node.Config
		nodetest.Env(map[string]string{"STEPWELL_SECRET_KEY": c.key})(&config)
		if _, err := node.Start(t.Context(), config); !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
		c.like.Get("/readyz")
	}
}
