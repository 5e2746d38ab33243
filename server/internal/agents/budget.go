package agents

import (
	"context"
	"errors"

	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Metered makes a model call under the token budgets of the run and its
// ancestors: it refuses the call once one is used up, and otherwise charges them
// all with the tokens that call returns. The count is on disk, so it outlasts
// parking and crashes. Call it inside a step, which fixes the verdict for replays.
func (a *Runner) Metered(ctx context.Context, r *runs.Run, call func() (int64, error)) error {
	budgets := r.Budgets()
	for _, budget := range budgets {
		var used int
		err := a.DB.Read(ctx).QueryRow("SELECT tokens FROM token_use WHERE run_id = $1", budget.RunID).Scan(&used)
		if err != nil && !errors.Is(err, store.ErrNoRows) {
			return err
		}
		if used >= budget.Tokens {
			return runs.Fail(CodeTokenBudget, "flow %q has used %d tokens, and its tokenBudget is %d", budget.FlowID, used, budget.Tokens)
		}
	}
	tokens, err := call()
	if err == nil {
		a.OnTokens(tokens)
	}
	if err != nil || len(budgets) == 0 {
		return err
	}
	return a.DB.Write(ctx, func(tx *store.Tx) error {
		for _, budget := range budgets {
			if _, err := tx.Exec(`INSERT INTO token_use (run_id, tokens) VALUES ($1, $2)
				ON CONFLICT (run_id) DO UPDATE SET tokens = token_use.tokens + excluded.tokens`, budget.RunID, tokens); err != nil {
				return err
			}
		}
		return nil
	})
}
