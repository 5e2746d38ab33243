package runs_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// outliveLeases ends every lease on PostgreSQL. On SQLite a new engine does that itself.
func outliveLeases(t *testing.T, h *runstest.Harness) {
	if h.DB.Pool() != nil {
		must(t, h.DB.Write(h.Ctx, func(tx *store.Tx) error {
			return tx.Send(`UPDATE runs SET due_at = 1 WHERE status = 'Running' AND parent_id = ''`)
		}))
	}
}

func TestEveryUnfinishedRunIsRecoveredAmongThousandsFinished(t *testing.T) {
	var recovered atomic.Bool
	p := program{"main": func(r *runs.Run) (any, error) {
		if string(r.Input()) == `"stuck"` && !recovered.Load() {
			return nil, hang(r, "a", nil)
		}
		return 1, nil
	}}
	h, snapshot := p.open(t, runs.Options{Lease: time.Hour}), p.snapshot(0)
	var clients sync.WaitGroup
	for range 50 {
		clients.Go(func() {
			for i := range 60 {
				h.Start(snapshot, map[bool]string{true: `"stuck"`, false: `1`}[i%10 == 0])
			}
		})
	}
	clients.Wait()
	count := func(status runs.Status) int {
		list, err := h.Engine.List(h.Ctx, runs.Filter{Status: status, Limit: 5000})
		must(t, err)
		return len(list)
	}
	h.Eventually("only the stuck runs are left", func() bool { return count(runs.Running) == 300 })
	h.Stop()
	// A killed server hands nothing back, and its leases still have an hour to go.
	must(t, h.DB.Write(h.Ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE runs SET status = 'Running', due_at = $1 WHERE status = 'Pending'`, time.Now().Add(time.Hour))
		return err
	}))
	recovered.Store(true)
	outliveLeases(t, h)
	h.Restart()
	h.Eventually("all have succeeded", func() bool { return count(runs.Succeeded) == 3000 })
}

func TestAGracefulStopKeepsTheStepUnderWayAndStartsNoOther(t *testing.T) {
	var work tally
	started, gate := make(chan struct{}), make(chan struct{})
	h, id := program{"main": func(r *runs.Run) (any, error) { return child(r, "c", "two") }, "two": func(r *runs.Run) (any, error) {
		_, err := runs.Call(r, step("first"), false, func(context.Context, string) (int, error) {
			close(started)
			<-gate
			return work.add("first"), nil
		})
		if err != nil {
			return nil, err
		}
		return 1, work.do(r, "second", 0)
	}}.start(t)
	<-started
	go func() {
		_, _ = h.Engine.Await(h.Ctx, id, time.Hour) // returns once the engine is closing
		close(gate)
	}()
	h.Engine.Close(t.Context())
	wantEnd(t, h.Get(id), runs.Pending, "")
	work.want(t, map[string]int{"first": 1})
	h.Restart()
	wantEnd(t, h.Settle(id), runs.Succeeded, "1")
	work.want(t, map[string]int{"first": 1, "second": 1})
}

func TestACallThatOutlastsTheLeaseIsMadeOnce(t *testing.T) {
	var work tally
	const lease = 600 * time.Millisecond
	p := program{"main": func(r *runs.Run) (any, error) {
		return runs.Call(r, step("slow"), true, func(context.Context, string) (int, error) {
			n := work.add("slow")
			time.Sleep(3 * lease)
			return n, nil
		})
	}}
	h := p.open(t, runs.Options{Lease: lease})
	runstest.Open(t, h.DB, runs.Options{Lease: lease}, p.register) // would take over if it could
	wantEnd(t, h.Settle(h.Start(p.snapshot(0), `{}`)), runs.Succeeded, "1")
	work.want(t, map[string]int{"slow": 1})
}

func TestAWorkerThatLostItsLeaseCannotWrite(t *testing.T) {
	var work tally
	started, wake := make(chan struct{}), make(chan struct{})
	worker := func(name string, pause func()) program {
		return program{"main": func(r *runs.Run) (any, error) { return child(r, "c", "inner") }, "inner": func(r *runs.Run) (any, error) {
			who, err := runs.Do(r, step("who"), func(context.Context) (string, error) { pause(); return name, nil })
			if err == nil {
				work.add("went on: " + name)
				_, err = r.Ask("q", text(who))
			}
			return who, err
		}}
	}
	paused := worker("paused", func() { close(started); <-wake })
	old := paused.open(t, runs.Options{Lease: time.Hour})
	id := old.Start(paused.snapshot(0), `{}`)
	<-started
	wakeUp := sync.OnceFunc(func() { close(wake) })
	defer wakeUp() // or a failed test could not close the old engine
	var inherited atomic.Bool
	heir := runstest.Open(t, old.DB, runs.Options{}, worker("heir", func() {
		// The old worker wakes while the run is Running again, so only the epoch keeps it out.
		inherited.Store(true)
		wakeUp()
		old.Engine.Close(t.Context())
	}).register)
	// The old engine renews its lease whenever it finds it over before the heir does.
	heir.Eventually("the heir has the run", func() bool {
		must(t, old.DB.Write(old.Ctx, func(tx *store.Tx) error {
			return tx.Send(`UPDATE runs SET due_at = 1 WHERE id = $1 AND epoch = 1`, id)
		}))
		return inherited.Load()
	})
	heir.Settle(id)
	heir.Answer(id, heir.Inputs(id)[0].ID, `"x"`)
	wantEnd(t, heir.Settle(id), runs.Succeeded, `"heir"`)
	if work.of("went on: paused") > 0 {
		t.Error("the old worker went on")
	}
}

func TestCancelRacesWithCompletion(t *testing.T) {
	var work, outcomes tally
	p := program{"main": func(r *runs.Run) (any, error) { return 1, work.do(r, "a", 0) }}
	h := p.open(t, runs.Options{})
	var racers sync.WaitGroup
	for i := range 200 {
		racers.Go(func() {
			id := h.Start(p.snapshot(0), `{}`)
			for i%4 > 0 && h.Get(id).LastEventID < int64(2+i%4) {
				time.Sleep(100 * time.Microsecond)
			}
			err := h.Engine.Cancel(h.Ctx, id)
			status := h.Settle(id).Status
			outcomes.add(string(status))
			if (err == nil) != (status == runs.Cancelled) || err != nil && !fault.Is(err, fault.Conflict) {
				t.Errorf("cancel gave %v, and the run is %s", err, status)
			}
		})
	}
	racers.Wait()
	h.Stop()
	all, err := h.Engine.List(h.Ctx, runs.Filter{Limit: 1000})
	must(t, err)
	for _, run := range all {
		events := h.Events(run.ID)
		for i, event := range events {
			if event.Ends() != (i == len(events)-1) {
				t.Errorf("the history is %v", types(events))
			}
		}
	}
	if outcomes.of("Cancelled") == 0 || outcomes.of("Succeeded") == 0 {
		t.Errorf("there was no race: %v", outcomes.counts)
	}
}

func TestAFullDiskLosesNothingAndIsRecoveredFrom(t *testing.T) {
	var work tally
	started, gate := make(chan struct{}), make(chan struct{})
	big := fmt.Sprintf("%0200000d", 0)
	p := program{"main": func(r *runs.Run) (any, error) {
		value, err := runs.Call(r, step("pay"), false, func(context.Context, string) (string, error) {
			close(started)
			<-gate
			work.add("pay")
			return big, nil
		})
		return len(value), err
	}}
	h := runstest.Open(t, storetest.Open(t, t.TempDir()), runs.Options{}, p.register)
	id := h.Start(p.snapshot(0), `{}`)
	limitPages := func(n int) {
		must(t, h.DB.Write(h.Ctx, func(tx *store.Tx) error {
			return tx.QueryRow(fmt.Sprintf(`PRAGMA max_page_count = %d`, n)).Scan(new(int))
		}))
	}
	<-started
	limitPages(1) // SQLite takes that as its present size, and then reports a full disk
	close(gate)
	h.Eventually("the call is over", func() bool { return work.of("pay") == 1 })
	_, err := h.Engine.Start(h.Ctx, runs.Request{Snapshot: p.snapshot(0), Input: []byte(`"` + big + `"`)})
	wantFault(t, err, fault.Unavailable)
	if run, err := h.Engine.Await(h.Ctx, id, 300*time.Millisecond); err != nil || run.Status != runs.Running {
		t.Fatalf("with the disk full the run is %s, %v", run.Status, err)
	}
	limitPages(1 << 30)
	wantEnd(t, h.Settle(id), runs.Succeeded, "200000")
	work.want(t, map[string]int{"pay": 1})
	if all, _ := h.Engine.List(h.Ctx, runs.Filter{}); len(all) != 1 {
		t.Errorf("%d runs exist", len(all))
	}
}
