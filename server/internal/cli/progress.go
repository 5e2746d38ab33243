package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// progress prints a run's events as lines for a person.
type progress struct {
	out      io.Writer
	started  map[string]time.Time // of the steps that are shown
	speaking string               // the step whose streamed text has no final newline yet
	last     string
	turns    map[string]*turn // those under way, by run and step
}

// turn is a model turn, with how many bytes of its text have been shown from the start.
type turn struct {
	agent string
	shown int
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, started: map[string]time.Time{}, turns: map[string]*turn{}}
}

// eventData has the fields that progress shows, of whichever type of event.
type eventData struct {
	runs.Step
	Code, Message string
	Error         *runs.Failure
	Status        runs.Status
	Until         time.Time
	Agent, Text   string
	Offset        int
}

func (p *progress) show(event runs.Event) {
	var data eventData
	_ = json.Unmarshal(event.Data, &data) // a kind's own events may have any shape
	began, shown := p.started[event.Step]
	switch event.Type {
	case runs.StepStarted:
		p.started[event.Step] = event.At
		if data.Kind == "turn" {
			p.turns[event.RunID+event.Step] = &turn{agent: data.Name}
		}
		p.line("  → %s (%s)", event.Step, strings.TrimSpace(data.Kind+" "+data.Name))
	case runs.StepCompleted:
		p.endTurn(event.RunID+event.Step, event.Value)
		if shown {
			p.line("  ✓ %s %s", event.Step, brief(event.At.Sub(began)))
		} else {
			p.line("  ✓ %s", event.Step)
		}
	case runs.StepFailed:
		if shown {
			p.line("  ✗ %s: %s", event.Step, data.Message)
		}
	case runs.StepRetrying:
		p.line("  ↻ %s: %s", event.Step, cmp.Or(data.Error, &runs.Failure{}).Message)
	case runs.RunWaiting:
		p.waiting(data)
	case pagestep.EventProgress:
		p.pageStep(event.Data)
	case "token":
		p.text(event.RunID+event.Step, data)
	}
}

func (p *progress) waiting(data eventData) {
	switch data.Status {
	case runs.WaitingForPage:
		p.once("  … waiting for the user's tab")
	case runs.Sleeping:
		p.once("  … sleeping until " + data.Until.Local().Format(time.DateTime))
	}
}

func (p *progress) pageStep(data json.RawMessage) {
	var step page.Progress
	if json.Unmarshal(data, &step) == nil && step.Status != page.Running {
		p.line("    %s%d/%d %s: %s", strings.Repeat("  ", min(max(step.Depth, 0), 8)), step.Index, step.Total, step.Action, step.Status)
	}
}

// endTurn shows what of a turn's text was streamed before anyone listened.
func (p *progress) endTurn(speaker string, result json.RawMessage) {
	if t := p.turns[speaker]; t != nil {
		if text := gjson.GetBytes(result, "message.text").Str; t.shown < len(text) {
			p.text(speaker, eventData{Agent: t.agent, Offset: t.shown, Text: text[t.shown:]})
		}
		delete(p.turns, speaker)
	}
}

func (p *progress) text(speaker string, token eventData) {
	if t := p.turns[speaker]; t != nil {
		if token.Offset > t.shown {
			return // its start was missed, so endTurn shows it
		}
		t.shown = token.Offset + len(token.Text)
	}
	text := token.Text
	if p.speaking != speaker || token.Offset == 0 {
		p.endText()
		p.speaking, text = speaker, "    "+token.Agent+": "+text
	}
	fmt.Fprint(p.out, strings.ReplaceAll(printable(text), "\n", "\n    "))
}

func (p *progress) endText() {
	if p.speaking != "" {
		fmt.Fprintln(p.out)
		p.speaking = ""
	}
}

func (p *progress) line(format string, args ...any) {
	p.endText()
	p.last = fmt.Sprintf(format, args...)
	fmt.Fprintln(p.out, printable(p.last))
}

// once prints a line unless it was the last one printed.
func (p *progress) once(text string) {
	if p.last != text {
		p.line("%s", text)
	}
}

// printable keeps text from models, pages and people from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\r' {
			return -1
		} else if r != '\n' && r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// brief rounds a duration to what is worth reading.
func brief(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	case d >= 10*time.Millisecond:
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Microsecond)
}

func flowName(run runs.Record) string { return run.FlowID + "@" + cmp.Or(run.FlowVersion, "draft") }

// runOutcome says where a run stands, and what can be done about it.
func runOutcome(run runs.Record) string {
	switch {
	case run.Status == runs.Succeeded:
		return fmt.Sprintf("Succeeded in %s", brief(run.EndedAt.Sub(run.CreatedAt)))
	case run.Error != nil:
		return fmt.Sprintf("%s (%s): %s\nTo continue from there: stepwell runs retry %s", run.Status, run.Error.Code, run.Error.Message, cmp.Or(run.RootID, run.ID))
	case run.Status == runs.WaitingForInput:
		return fmt.Sprintf("%s. To answer: stepwell answer %s", run.Status, run.ID)
	}
	return string(run.Status)
}
