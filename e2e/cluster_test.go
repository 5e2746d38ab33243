package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

// cluster is three servers and their PostgreSQL.
type cluster struct {
	t     *testing.T
	pg    *pgtest.Instance
	nodes []*server.Server
	world *world
}

func startCluster(t *testing.T) *cluster {
	pg, err := pgtest.Start()
	if err != nil {
		t.Fatal(err)
	}
	c := &cluster{t: t, pg: pg, world: newWorld(t)}
	t.Cleanup(func() { c.must(pg.Close()) })
	url, err := pg.NewDatabase(t.Context(), "")
	c.must(err)
	for range 3 {
		c.nodes = append(c.nodes, server.StartAt(t, server.Location{Data: t.TempDir(), Database: url}, nil))
		c.nodes[len(c.nodes)-1].Token = c.nodes[0].Token // an Idempotency-Key belongs to its principal
	}
	c.world.install(c.nodes[0].Client)
	c.nodes[0].PutApp("shop", tabtest.Origin)
	return c
}

func (c *cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func TestAClusterLosesNothingWhenNodesAndTheDatabaseFail(t *testing.T) {
	runs, lull := int64(1), 1
	if os.Getenv("STEPWELL_SOAK") == "1" {
		runs, lull = 5000, 30
	}
	c := startCluster(t)
	load := startClusterLoad(c)
	defer load.stop()
	rounds, began := 0, time.Now()
	// By chance, a round may catch no call under way.
	for ; !t.Failed() && (load.next.Load() < runs || c.world.repeats() == 0 && rounds < 3); rounds++ {
		for range lull {
			c.amidWork()
		}
		c.nodes[rounds%3].Restart()
		c.amidWork()
		c.pause(rounds, c.nodes[(rounds+1)%3], c.nodes[rounds%3])
		c.amidWork()
		c.must(c.pg.Crash())
		time.Sleep(time.Duration(1+6*(rounds%2)) * time.Second) // every other time for longer than a lease
		c.must(c.pg.Resume())
		c.amidWork()
	}
	load.finish()
	if t.Failed() {
		return
	}
	t.Logf("%d runs were accepted in %s", len(load.accepted), time.Since(began).Round(time.Second))
	doubts := load.checkRuns()
	load.stop()
	load.checkNothingIsLost()
	if c.world.repeats() == 0 {
		t.Error("no fault caught a call under way, so nothing was shown")
	}
	t.Logf("%d rounds of a kill, a pause and a database crash: %d runs, %d answers, %d receipts, %d calls, %d repeated (%d of them late, by a woken node), %d payments in doubt",
		rounds, len(load.accepted), len(load.answered), len(load.acknowledged), c.world.total.Load(), c.world.repeats(), c.world.late.Load(), doubts)
}

// amidWork returns once more calls have been made, however slow the machine.
func (c *cluster) amidWork() {
	c.t.Helper()
	target := c.world.total.Load() + 100
	apitest.Eventually(c.t, "more calls are made", func() bool { return c.world.total.Load() >= target || c.t.Failed() })
}

// pause freezes a node that has a tab and a call under way, until another has forgotten
// the one and finished the other. Then it wakes the node, with an answer for it to store.
func (c *cluster) pause(round int, frozen, other *server.Server) {
	var calls atomic.Int64
	release := make(chan struct{})
	answer := sync.OnceFunc(func() { close(release) })
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		n := calls.Add(1)
		if n == 1 {
			<-release
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, n)
	}))
	defer tool.Close()
	defer answer()
	name := fmt.Sprint("held", round)
	frozen.Do(http.MethodPut, "/api/tools/"+name, fmt.Sprintf(`{"type": "http", "url": %q, "idempotent": true, "timeout": "5m"}`, tool.URL))
	publishFlow(frozen.Client, name, fmt.Sprintf(`{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "tool", "tool": %q}]}`, name))
	run := "/api/flowRuns/" + frozen.Do(http.MethodPost, "/api/flows/"+name+"/runs", `{}`).Want(http.StatusAccepted).Field("id").String()
	tabtest.Connect(c.t, frozen.URL, "shop", frozen.PageToken("shop", name), "t")
	tabs := func() int64 { return other.Get("/api/pages?user=" + name).Field("value.#").Int() }
	apitest.Eventually(c.t, "the call is made and the tab is known", func() bool { return calls.Load() == 1 && tabs() == 1 })

	frozen.Signal(syscall.SIGSTOP)
	defer frozen.Signal(syscall.SIGCONT)
	apitest.Eventually(c.t, "another node has finished the run, and forgotten the tab", func() bool {
		return other.Get(run).Field("endedAt").Exists() && tabs() == 0
	})
	finished := other.Get(run)
	answer()
	c.world.expectLateCalls(func() {
		frozen.Signal(syscall.SIGCONT)
		apitest.Eventually(c.t, "the tab is known again", func() bool { return tabs() == 1 })
		c.amidWork()
	})
	if now := frozen.Get(run); finished.Field("output").Int() != 2 || string(now.Body) != string(finished.Body) {
		c.t.Errorf("the run ended as %s, and after its first node woke is %s", finished.Body, now.Body)
	}
}
