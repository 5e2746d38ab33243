package templates

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
)

// RunDetail is a run with all that happened in it.
type RunDetail struct {
	Run
	// Definition is the one that the run pinned.
	Definition *flows.Definition
	// InCatalog is false for a flow that is built in, or has been deleted.
	InCatalog bool
	Moments   []*Moment
	Events    []RunEvent
	Questions []Question // the open ones
	// ChildrenLeftOut counts the child runs whose steps are not among the moments.
	ChildrenLeftOut int
	// View is "conversation", "events", or anything else for the timeline. From is its first row, counted from 1.
	View string
	From int
}

// rowsShown is how many rows of a run are in the page at once, which keeps a long run quick.
const rowsShown = 250

// window is the rows of a long list that are shown.
type window struct{ from, to, total int }

// window shows the rows asked for, or else the latest of a run that has not succeeded.
func (d RunDetail) window(total int) window {
	from := d.From - 1
	if d.From <= 0 && d.Status != "Succeeded" || from >= total {
		from = total - rowsShown
	}
	from = max(from, 0)
	return window{from, min(from+rowsShown, total), total}
}

// branches reports whether the run's picture may be more than a column, and so needs the page's width.
func (d RunDetail) branches() bool { return d.Kind != flows.KindDirect && d.Kind != flows.KindPage }

// tones colours the boxes of the run's picture.
func (d RunDetail) tones() map[string]tone {
	tones := map[string]tone{}
	for _, m := range d.Moments {
		if m.RunID != d.ID || m.Kind == "question" {
			continue
		}
		switch {
		case d.Kind == flows.KindPage:
			if receipt := m.receipt(); receipt != nil {
				for _, step := range (Receipt{Receipt: *receipt}).steps() {
					tones[strconv.Itoa(step.Index)] = statusTone(step.Status)
				}
			}
		case m.Depth > 0 || m.Attempts == 0:
		case d.Kind == flows.KindWorkflow:
			tones[m.Key] = m.tone()
		case d.Kind == flows.KindComposite:
			index, _ := strconv.Atoi(m.Key)
			tones[strconv.Itoa(index+1)] = m.tone()
		case d.Kind != flows.KindOrchestration || m.Kind == "turn":
			tones[m.Name] = m.tone()
		}
	}
	for _, box := range PictureOf(d.Definition).Boxes {
		if tones[box.ID] == "" && !d.EndedAt.IsZero() && !strings.HasPrefix(box.ID, "(") {
			tones[box.ID] = neutral
		}
	}
	return tones
}

// conversation is what the agents said and asked, and how the floor passed between them.
func (d RunDetail) conversation() (said []*Moment) {
	if !slices.ContainsFunc(d.Moments, func(m *Moment) bool { return m.Kind == "turn" }) {
		return nil
	}
	for _, m := range d.Moments {
		if m.Kind == "turn" && !m.decides() || m.Kind == "question" || m.Kind == "handoff" || m.Kind == "ledger.progress" || m.Kind == "speaker.selected" {
			said = append(said, m)
		}
	}
	return said
}

// latest returns the data of the run's last moment of a kind.
func (d RunDetail) latest(kind string) gjson.Result {
	for _, m := range slices.Backward(d.Moments) {
		if m.Kind == kind && m.RunID == d.ID {
			return gjson.ParseBytes(m.Data)
		}
	}
	return gjson.Result{}
}

// spending is what one agent has used.
type spending struct {
	agent, model         string
	turns, input, output int64
	reported             bool
}

func (d RunDetail) spendings() (all []*spending) {
	byAgent := map[string]*spending{}
	for _, m := range d.Moments {
		if m.Kind != "turn" || m.Output == nil {
			continue
		}
		s := byAgent[m.Name]
		if s == nil {
			s = &spending{agent: m.Name, model: m.model()}
			byAgent[m.Name], all = s, append(all, s)
		}
		usage := gjson.GetBytes(m.Output, "usage")
		s.turns, s.reported = s.turns+1, s.reported || usage.Exists()
		s.input, s.output = s.input+usage.Get("inputTokens").Int(), s.output+usage.Get("outputTokens").Int()
	}
	return all
}

// span places a moment in the time from the run's start to its last event.
func (d RunDetail) span(m *Moment) span {
	const thinnest = 1.5
	last := d.EndedAt
	if last.IsZero() {
		last = time.Now()
	}
	total := max(last.Sub(d.CreatedAt).Seconds(), 1e-6)
	width := min(100, max(thinnest, 100*cmp.Or(m.End, last).Sub(m.Start).Seconds()/total))
	return span{fmt.Sprintf("%.1f%%", min(100*m.Start.Sub(d.CreatedAt).Seconds()/total, 100-width)), fmt.Sprintf("%.1f%%", width)}
}
