package main

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

func init() { rows["console"] = consolePages }

// A consoleView is some pages, each of which must show a mark so many times.
type consoleView struct {
	work, mark string
	marks      int
	paths      []string
}

var consoleViews = []consoleView{
	{"list of 1,000,000 receipts", `id="receipt-`, 50, []string{
		"/receipts", "/receipts?before=500", "/receipts?app=app-1", "/receipts?outcome=failed", "/receipts?action=rare", "/receipts?app=app-1&user=rare",
	}},
	{"list of 1,000,000 runs", `id="run-`, 50, []string{
		"/runs", "/runs?flowId=rare", "/runs?status=Failed", "/runs?flowId=rare&status=Failed", "/runs?flowId=flow-1&status=Succeeded",
		"/runs?app=app-1", "/runs?app=app-1&user=rare", "/runs?to=2020-09-13",
	}},
	{"overview of 1,000,000 runs", `data-chart=`, 4, []string{"/", "/?period=30+days"}},
}

// consolePages renders the console over a million runs and receipts and over a
// thousand. Every filter fills a page in both, and the slowest ratio is reported.
func consolePages(ctx context.Context, dir string) (lines []line, _ error) {
	var open [2]func(view consoleView, path string) error
	for i, count := range []int{1_000_000, 1000} {
		s, err := startStepwell(ctx, filepath.Join(dir, fmt.Sprint(count)))
		if err != nil {
			return nil, err
		}
		defer s.Close()
		session, err := s.Auth.SignIn(ctx, s.token, auth.KindAPI)
		if err == nil {
			err = s.fill(ctx, count)
		}
		if err != nil {
			return nil, err
		}
		open[i] = func(view consoleView, path string) error { return view.open(s.url+path, session.Secret) }
	}
	for _, view := range consoleViews {
		worst, worstRatio := line{}, 0.0
		for _, path := range view.paths {
			got, err := interleave(3, 1, 50*time.Millisecond, func(int) error { return open[0](view, path) }, func(int) error { return open[1](view, path) })
			if err != nil {
				return nil, err
			}
			if ratio := float64(got[0].p50) / float64(got[1].p50); ratio > worstRatio {
				worstRatio, worst = ratio, line{
					Work: fmt.Sprintf("Console %s, worst of %d", view.work, len(view.paths)), Ours: millis(got[0].p50), Peer: "of 1,000 " + millis(got[1].p50),
					Ratio: fmt.Sprintf("%.2fx", ratio), Target: "within 2x", Met: ratio <= 2,
				}
			}
		}
		lines = append(lines, worst)
	}
	return lines, nil
}

// fill makes the rare user, action, flow and outcome the oldest 200, so that a
// list which lacks an index has to pass all the others to find them.
func (s *stepwell) fill(ctx context.Context, count int) error {
	const counting = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1) `
	now := store.Now()
	for i := range count {
		s.Insight.RunEnded(runs.Ending{
			FlowID: fmt.Sprint("flow-", i%10), Status: runs.Succeeded, Worked: time.Duration(1+i%997) * time.Millisecond,
			At: now.Add(-time.Duration(i) * (29 * 24 * time.Hour / time.Duration(count))),
		})
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(counting+`INSERT INTO receipts (id, app, tenant, user_id, tab, action, ok, received_at, body)
			SELECT printf('r%08d', i), 'app-' || (i % 2), '', iif(i <= 200, 'rare', 'user-' || (i % 100)), 'tab',
				iif(i <= 200, 'rare', 'save'), i > 200, $2, printf('{"ok":true,"id":"r%08d","action":"save"}', i) FROM n`, count, now)
		if err != nil {
			return err
		}
		// An id starts with its time. These are a minute apart, from noon on 13 September 2020.
		_, err = tx.Exec(counting+`INSERT INTO runs (id, root_id, parent_id, parent_step, flow_id, flow_version, flow_kind, snapshot,
				app, tenant, user_id, tab, started_by, status, epoch, last_event, worked, created_at, ended_at)
			SELECT printf('%08x-0000', 24414062 + i), '', '', '', iif(i <= 200, 'rare', 'flow-' || (i % 10)), '1.0.0', 'workflow', '',
				'app-' || (i % 2), '', iif(i <= 200, 'rare', 'user-' || (i % 100)), '', 'admin', iif(i <= 200, 'Failed', 'Succeeded'), 1, 3, 0, $2, $2 FROM n`, count, now)
		return err
	})
}

func (v consoleView) open(url, session string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.AddCookie(&http.Cookie{Name: "stepwell_session", Value: session})
	html, err := send(request)
	if shown := strings.Count(string(html), v.mark); err == nil && shown != v.marks {
		err = fmt.Errorf("%s has %s %d times, want %d", url, v.mark, shown, v.marks)
	}
	return err
}
