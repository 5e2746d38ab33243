package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

func init() { rows["receipt-lists"] = receiptLists }

// receiptLists renders the console's list over a million receipts and over a
// thousand. Every filter fills a page in both, and the slowest ratio is reported.
func receiptLists(ctx context.Context, dir string) ([]line, error) {
	var pages [2]func(query string) error
	for i, count := range []int{1_000_000, 1000} {
		s, err := startStepwell(ctx, filepath.Join(dir, fmt.Sprint(count)))
		if err != nil {
			return nil, err
		}
		defer s.Close()
		session, err := s.Auth.SignIn(ctx, s.token, auth.KindAPI)
		if err == nil {
			err = s.fillReceipts(ctx, count)
		}
		if err != nil {
			return nil, err
		}
		pages[i] = func(query string) error { return fullPage(s.url+"/receipts?"+query, session.Secret) }
	}
	worst, worstRatio := line{}, 0.0
	for _, query := range []string{"", "before=500", "app=app-1", "outcome=failed", "action=rare", "app=app-1&user=rare"} {
		got, err := interleave(3, 1, 100*time.Millisecond, func(int) error { return pages[0](query) }, func(int) error { return pages[1](query) })
		if err != nil {
			return nil, err
		}
		if ratio := float64(got[0].p50) / float64(got[1].p50); ratio > worstRatio {
			worstRatio, worst = ratio, line{
				Work: "Console list of 1,000,000 receipts, worst of 6 filters", Ours: millis(got[0].p50), Peer: "of 1,000 " + millis(got[1].p50),
				Ratio: fmt.Sprintf("%.2fx", ratio), Target: "within 2x", Met: ratio <= 2,
			}
		}
	}
	return []line{worst}, nil
}

// fillReceipts makes the rare user, action and outcome the oldest 200, so that a
// list which lacks an index has to pass all the others to find them.
func (s *stepwell) fillReceipts(ctx context.Context, count int) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO receipts (id, app, tenant, user_id, tab, action, ok, received_at, body)
			SELECT printf('r%08d', i), 'app-' || (i % 2), '', iif(i <= 200, 'rare', 'user-' || (i % 100)), 'tab',
				iif(i <= 200, 'rare', 'save'), i > 200, $2, printf('{"ok":true,"id":"r%08d","action":"save"}', i) FROM n`, count, store.Now())
		return err
	})
}

func fullPage(url, session string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.AddCookie(&http.Cookie{Name: "stepwell_session", Value: session})
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	if shown := strings.Count(string(html), `id="receipt-`); err == nil && shown != 50 {
		err = fmt.Errorf("%s shows %d receipts, want 50", url, shown)
	}
	return err
}
