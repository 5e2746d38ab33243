package insight

import (
	"log/slog"
	"math"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func TestTalliesAddUpAcrossServersAndKeepToTheirPeriods(t *testing.T) {
	config := Config{DB: storetest.New(t), Log: slog.Default()}
	first, second, now := New(config), New(config), time.Now()
	defer second.Close()
	for i := range 100 {
		run := runs.Ending{FlowID: "a", Status: runs.Succeeded, At: now.Add(-time.Duration(i) * 20 * time.Second), Worked: time.Duration(i+1) * time.Millisecond}
		[]*Observer{first, second}[i%2].RunEnded(run)
	}
	first.RunEnded(runs.Ending{FlowID: "a", Status: runs.Failed, At: now, Child: true})
	first.RunEnded(runs.Ending{FlowID: "b", Status: runs.TimedOut, At: now.Add(-2 * time.Hour)})
	first.RunEnded(runs.Ending{FlowID: "b", Status: runs.Cancelled, At: now.Add(-10 * 24 * time.Hour)})
	first.TokensUsed(7)
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	for i, want := range []Outcomes{{100, 0, 0}, {100, 1, 0}, {100, 1, 0}, {100, 1, 1}} {
		steps, err := second.Tallies(t.Context(), Periods[i])
		var whole Tally
		for _, step := range steps {
			whole.Add(step)
		}
		if err != nil || whole.Outcomes() != want || whole.Tokens != 7 {
			t.Errorf("%s has %+v and %d tokens, want %+v: %v", Periods[i].Name, whole.Outcomes(), whole.Tokens, want, err)
		}
		for _, share := range []float64{0.5, 0.95} {
			if got := whole.Latency(share); math.Abs(got.Seconds()/(share/10)-1) > 0.1 {
				t.Errorf("%v of the runs took at most %v", share, got)
			}
		}
	}
}
