package receipts

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func TestListsReadTheNarrowestIndexInOrder(t *testing.T) {
	db := storetest.Open(t, t.TempDir())
	user := auth.Principal{Kind: auth.KindPage, Subject: auth.Subject{App: "shop", User: "ada"}}
	for _, c := range []struct {
		caller auth.Principal
		filter Filter
		index  string
	}{
		{auth.System, Filter{Before: 9}, "PRIMARY KEY"},
		{auth.System, Filter{App: "shop", Outcome: "ok", Before: 9}, "receipts_by_app"},
		{auth.System, Filter{App: "shop", Outcome: "failed"}, "receipts_failed"},
		{auth.System, Filter{App: "shop", Action: "save"}, "receipts_by_action"},
		{auth.System, Filter{App: "shop", Action: "save", User: "ada"}, "receipts_by_user"},
		{auth.System, Filter{App: "shop", User: "ada", RunID: "run"}, "receipts_by_run"},
		{user, Filter{Action: "save"}, "receipts_by_user"},
	} {
		query, args := c.filter.query(c.caller)
		plan, err := store.All(db.Read(t.Context()), func(row store.Row) (step string, err error) {
			err = row.Scan(new(int), new(int), new(int), &step)
			return step, err
		}, "EXPLAIN QUERY PLAN "+query, args...)
		if err != nil || len(plan) != 1 || !strings.Contains(plan[0], c.index) {
			t.Errorf("%+v is planned as %q (%v), want %s alone", c.filter, plan, err, c.index)
		}
	}
}
