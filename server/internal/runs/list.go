package runs

import (
	"context"
	"fmt"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Filter selects runs. Its zero value selects all.
type Filter struct {
	FlowID   string
	Status   Status
	Subject  auth.Subject // each field that is set must match
	ParentID string
	// TopLevel leaves out child runs.
	TopLevel bool
	// Since and Until bound when the run was created, to the millisecond.
	Since, Until time.Time
	// Before is the id at which an earlier page ended.
	Before string
	Limit  int
}

// List returns runs, newest first. A page or agent token sees only its own subject's.
func (e *Engine) List(ctx context.Context, filter Filter) ([]Record, error) {
	var where store.Where
	if principal := auth.From(ctx); principal.Scoped() {
		where.And("app = ? AND tenant = ? AND user_id = ? AND user_id <> ''", principal.Subject.App, principal.Subject.Tenant, principal.Subject.User)
	}
	filter.narrow(&where)
	if filter.TopLevel {
		where.And("parent_id = ''")
	}
	if !filter.Since.IsZero() {
		where.And("id >= ?", firstIDAt(filter.Since))
	}
	if !filter.Until.IsZero() {
		where.And("id < ?", firstIDAt(filter.Until))
	}
	if filter.Before != "" {
		where.And("id < ?", filter.Before)
	}
	query := selectRecords + where.String() + `ORDER BY id DESC LIMIT ` + where.Arg(pageSize(filter.Limit))
	return store.All(e.db.Read(ctx), scanRecord, query, where.Args...)
}

// narrow adds the equalities, so that the planner starts from the most selective one.
// It can use no index for a column with text appended, and a partial one only if the
// query repeats its condition.
func (f Filter) narrow(where *store.Where) {
	leading := true
	equal := func(column, value, partial string) {
		switch {
		case value == "":
		case leading:
			where.And(column+" = ?"+partial, value)
			leading = false
		default:
			where.And(column+" || '' = ?", value)
		}
	}
	equal("parent_id", f.ParentID, " AND parent_id <> ''")
	equal("user_id", f.Subject.User, " AND user_id <> ''")
	switch {
	case leading && f.FlowID != "" && f.Status != "" && f.Status != Running && f.Status != Succeeded:
		where.And("flow_id = ? AND status = ? AND status <> 'Running' AND status <> 'Succeeded'", f.FlowID, string(f.Status))
		leading = false
	case f.Status == Succeeded:
		equal("flow_id", f.FlowID, "")
		equal("status", string(f.Status), "")
	default:
		equal("status", string(f.Status), "")
		equal("flow_id", f.FlowID, "")
	}
	equal("app", f.Subject.App, " AND app <> ''")
	equal("tenant", f.Subject.Tenant, "")
}

// firstIDAt sorts before every id made at or after t. An id starts with its time in
// milliseconds, so a range of times needs no index of its own.
func firstIDAt(t time.Time) string {
	ms := max(t.UnixMilli(), 0)
	return fmt.Sprintf("%08x-%04x", ms>>16, ms&0xffff)
}

func pageSize(limit int) int {
	if limit <= 0 {
		return 100
	}
	return limit
}
