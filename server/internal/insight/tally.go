package insight

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Period is a stretch of time that ends now, in equal steps.
type Period struct {
	Name  string
	Step  time.Duration
	Steps int
}

// Periods are those that can be asked for. Nothing older than its period is kept.
var Periods = []Period{
	{"1 hour", time.Minute, 60},
	{"24 hours", 30 * time.Minute, 48},
	{"7 days", 4 * time.Hour, 42},
	{"30 days", 24 * time.Hour, 30},
}

func (p Period) width() int64 { return int64(p.Step / time.Second) }

// first is the start of the period's oldest step, in Unix seconds.
func (p Period) first() int64 { return (time.Now().Unix()/p.width() - int64(p.Steps-1)) * p.width() }

// Outcomes counts runs by how they ended. Failed includes those that timed out.
type Outcomes struct {
	Succeeded int64 `json:"succeeded,omitempty"`
	Failed    int64 `json:"failed,omitempty"`
	Cancelled int64 `json:"cancelled,omitempty"`
}

func (o Outcomes) plus(p Outcomes) Outcomes {
	return Outcomes{o.Succeeded + p.Succeeded, o.Failed + p.Failed, o.Cancelled + p.Cancelled}
}

// Tally is what happened in one stretch of time. Its JSON is stored.
type Tally struct {
	Start time.Time `json:"-"`
	// Flows counts the top-level runs that ended, by flow.
	Flows map[string]Outcomes `json:"flows,omitempty"`
	// Worked[i] counts those that succeeded after working for about 2^(i/4) tenths of a millisecond.
	Worked []int64 `json:"worked,omitempty"`
	Tokens int64   `json:"tokens,omitempty"`
}

const (
	finestTime      = 100 * time.Microsecond
	binsPerDoubling = 4
)

// Add counts another tally into this one.
func (t *Tally) Add(u *Tally) {
	t.Tokens += u.Tokens
	for flow, outcomes := range u.Flows {
		t.count(flow, outcomes)
	}
	for bin, n := range slices.Backward(u.Worked) {
		t.time(bin, n)
	}
}

func (t *Tally) count(flow string, more Outcomes) {
	if t.Flows == nil {
		t.Flows = map[string]Outcomes{}
	}
	t.Flows[flow] = t.Flows[flow].plus(more)
}

func (t *Tally) time(bin int, n int64) {
	t.Worked = append(t.Worked, make([]int64, max(0, bin+1-len(t.Worked)))...)
	t.Worked[bin] += n
}

// Outcomes adds up those of all flows.
func (t *Tally) Outcomes() (all Outcomes) {
	for _, outcomes := range t.Flows {
		all = all.plus(outcomes)
	}
	return all
}

// Latency returns, to within a tenth, the working time that a share of the
// successful runs stayed under. It is 0 if there were none.
func (t *Tally) Latency(share float64) time.Duration {
	left := share * float64(t.Outcomes().Succeeded)
	for bin, n := range t.Worked {
		if left -= float64(n); left <= 0 && n > 0 {
			return time.Duration(float64(finestTime) * math.Exp2(float64(bin)/binsPerDoubling))
		}
	}
	return 0
}

// RunEnded counts a top-level run. One that is retried counts each time that it ends.
func (o *Observer) RunEnded(run runs.Ending) {
	if run.Child {
		return
	}
	o.observe(func() {
		switch t := o.minute(run.At); run.Status {
		case runs.Succeeded:
			t.count(run.FlowID, Outcomes{Succeeded: 1})
			t.time(int(math.Round(binsPerDoubling*math.Log2(max(1, float64(run.Worked)/float64(finestTime))))), 1)
		case runs.Cancelled:
			t.count(run.FlowID, Outcomes{Cancelled: 1})
		default:
			t.count(run.FlowID, Outcomes{Failed: 1})
		}
	})
}

// TokensUsed counts the tokens of a model call.
func (o *Observer) TokensUsed(tokens int64) {
	o.observe(func() { o.minute(time.Now()).Tokens += tokens })
}

func (o *Observer) minute(at time.Time) *Tally {
	minute := at.Unix() / 60
	if o.minutes[minute] == nil {
		o.minutes[minute] = &Tally{}
	}
	return o.minutes[minute]
}

// addTallies takes rows in one order, so that servers which share a database cannot deadlock.
func addTallies(tx *store.Tx, minutes map[int64]*Tally) error {
	if len(minutes) == 0 {
		return nil
	}
	for _, p := range Periods {
		steps, first := map[int64][]*Tally{}, p.first()
		for minute, t := range minutes {
			if start := minute * 60 / p.width() * p.width(); start >= first {
				steps[start] = append(steps[start], t)
			}
		}
		if _, err := tx.Exec(`DELETE FROM tallies WHERE width = $1 AND start < $2`, p.width(), first); err != nil {
			return err
		}
		for _, start := range slices.Sorted(maps.Keys(steps)) {
			if err := addToStep(tx, p.width(), start, steps[start]); err != nil {
				return err
			}
		}
	}
	return nil
}

func addToStep(tx *store.Tx, width, start int64, more []*Tally) error {
	var sum Tally
	// The write locks the row until the sum is back in it.
	err := tx.QueryRow(`INSERT INTO tallies (width, start, body) VALUES ($1, $2, '{}')
		ON CONFLICT (width, start) DO UPDATE SET body = tallies.body RETURNING body`, width, start).Scan(store.JSON(&sum))
	if err != nil {
		return err
	}
	for _, t := range more {
		sum.Add(t)
	}
	_, err = tx.Exec(`UPDATE tallies SET body = $3 WHERE width = $1 AND start = $2`, width, start, store.JSON(sum))
	return err
}

// Tallies returns each step of a period, oldest first. Its cost does not depend on the number of runs.
func (o *Observer) Tallies(ctx context.Context, p Period) ([]*Tally, error) {
	o.store()
	steps, first := make([]*Tally, p.Steps), p.first()
	for i := range steps {
		steps[i] = &Tally{Start: time.Unix(first+int64(i)*p.width(), 0)}
	}
	const query = `SELECT start, body FROM tallies WHERE width = $1 AND start >= $2 AND start <= $3`
	return steps, o.config.DB.Read(ctx).Query(query, []any{p.width(), first, steps[p.Steps-1].Start.Unix()}, func(row store.Row) error {
		var start int64
		var t Tally
		err := row.Scan(&start, store.JSON(&t))
		if err == nil {
			t.Start = time.Unix(start, 0)
			steps[(start-first)/p.width()] = &t
		}
		return err
	})
}
