package runs

// Budget is the most model tokens that a run and its descendants may use.
type Budget struct {
	RunID, FlowID string
	Tokens        int
}

// Budgets returns those that this run is under: its own and its ancestors'.
func (r *Run) Budgets() []Budget {
	var budgets []Budget
	for a := r.a; a != nil; a = a.parent {
		if tokens := a.flow.Definition.TokenBudget; tokens > 0 {
			budgets = append(budgets, Budget{RunID: a.id, FlowID: a.flow.ID, Tokens: tokens})
		}
	}
	return budgets
}
