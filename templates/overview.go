package templates

import (
	"fmt"
	"math"
	"time"
)

// MostCounted is where the overview stops counting what is waiting.
const MostCounted = 999

// Overview is how the server has been doing over a period.
type Overview struct {
	Period  string
	Periods []string
	Steps   []Stretch
	Whole   Stretch
	Failing []FailingFlow
	Drifts  []Drift
	// Questions counts the open ones, and Live the runs that have not ended, by status.
	Questions int
	Live      map[string]int
	// HasReceipts is looked into only if there are no runs.
	HasRuns, HasReceipts bool
}

// Stretch is what happened in some time.
type Stretch struct {
	Start                                time.Time
	Succeeded, Failed, Cancelled, Tokens int64
	// Median and Slow, the 95th percentile, are 0 if no run succeeded.
	Median, Slow time.Duration
}

// FailingFlow is a flow that has failed in the period.
type FailingFlow struct {
	ID            string
	Failed, Ended int64
}

func (s Stretch) ended() int64 { return s.Succeeded + s.Failed + s.Cancelled }

// successRate leaves out cancelled runs. It is NaN if no other ended.
func (s Stretch) successRate() float64 { return float64(s.Succeeded) / float64(s.Succeeded+s.Failed) }

// percent never rounds to all or nothing what is not.
func percent(share float64) string {
	if share == 0 || share == 1 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return fmt.Sprintf("%.1f%%", min(max(100*share, 0.1), 99.9))
}

func counted(n int) string {
	if n > MostCounted {
		return figure(MostCounted) + "+"
	}
	return figure(int64(n))
}

// milliseconds is NaN for no time.
func milliseconds(d time.Duration) float64 {
	if d == 0 {
		return math.NaN()
	}
	return d.Seconds() * 1000
}

func (o Overview) charts() []chart {
	whole := func(v float64) string { return figure(int64(v)) }
	over := func(name string, t tone, value func(Stretch) float64) series {
		s := series{name: name, tone: t, whole: value(o.Whole)}
		for _, step := range o.Steps {
			s.values = append(s.values, value(step))
		}
		return s
	}
	return []chart{
		{title: "Runs", headline: figure(o.Whole.ended()), bars: true, spell: whole, series: []series{
			over("succeeded", good, func(s Stretch) float64 { return float64(s.Succeeded) }),
			over("failed", bad, func(s Stretch) float64 { return float64(s.Failed) }),
			over("cancelled", neutral, func(s Stretch) float64 { return float64(s.Cancelled) }),
		}},
		{title: "Success rate", spell: percent, series: []series{over("succeeded", good, Stretch.successRate)}},
		{title: "Latency", spell: duration, series: []series{
			over("median", busy, func(s Stretch) float64 { return milliseconds(s.Median) }),
			over("95th percentile", warn, func(s Stretch) float64 { return milliseconds(s.Slow) }),
		}},
		{title: "Tokens", bars: true, spell: whole, series: []series{over("tokens", busy, func(s Stretch) float64 { return float64(s.Tokens) })}},
	}
}

const firstFlowSnippet = `cat > hello.yaml <<'END'
kind: Flow
name: hello
definition:
  flowKind: workflow
  entry: ask
  nodes:
    - { id: ask, type: human, inputType: text, prompt: "What is your name?" }
END

export STEPWELL_URL=SERVER
stepwell apply --publish hello.yaml
stepwell run hello`
