package runs_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func TestATransactionThatOutlastsALeaseCostsNoRunItsOwn(t *testing.T) {
	const lease = 1500 * time.Millisecond
	for ending, last := range map[string]string{
		"committed": `SELECT 1`,
		"refused":   `SELECT 1 / 0`,
		"cut off":   `SELECT pg_terminate_backend(pg_backend_pid())`,
	} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			var work tally
			gate := make(chan struct{})
			p := program{"main": func(r *runs.Run) (any, error) {
				return runs.Do(r, step("slow"), func(context.Context) (int, error) { work.add("slow"); <-gate; return 1, nil })
			}}
			location := store.Location{URL: storetest.Postgres(t)}
			node := func() *runstest.Harness {
				return runstest.Open(t, storetest.At(t, location), runs.Options{Lease: lease}, p.register)
			}
			holder, applier, third := node(), node(), node()
			id := holder.Start(p.snapshot(0), `{}`)
			write := func(ctx context.Context, h *runstest.Harness, query string) error {
				return h.DB.Write(ctx, func(tx *store.Tx) error { return tx.Send(query) })
			}
			queued := make(chan error, 1)
			err := applier.DB.Atomically(t.Context(), func(ctx context.Context) error {
				go func() { queued <- write(t.Context(), third, `SELECT 1`) }() // so its turn comes before the holder's
				return errors.Join(write(ctx, applier, `SELECT pg_sleep(2.5)`), write(ctx, applier, last))
			})
			must(t, <-queued)
			close(gate)
			if (err == nil) != (ending == "committed") {
				t.Errorf("the transaction gave %v", err)
			}
			wantEnd(t, holder.Settle(id), runs.Succeeded, "1")
			work.want(t, map[string]int{"slow": 1})
		})
	}
}
