package templates

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Moment is one row of a run's timeline: a step, a question, a wait or a decision.
type Moment struct {
	ID, RunID, Key string
	// Kind is a step's kind, "question", "item", the status of a wait or the type of an event.
	Kind, Name, Status string
	Depth, Attempts    int
	Start, End         time.Time
	// Data is that of the event behind a moment that is no step.
	Data, Input, Output json.RawMessage
	Error               *RunError
	ChildID             string
	// Event is the id of the event that says most about it.
	Event int64
}

// maxValueShown bounds each value in a timeline. The page of its event has all of it.
const maxValueShown = 4000

var momentTones = map[string]tone{"Succeeded": good, "answered": good, "Failed": bad, "expired": bad, "Running": busy, "Waiting": warn}

func (m *Moment) tone() tone {
	if m.Kind == "question" && gjson.GetBytes(m.Output, "value").Type == gjson.False || m.Kind == "page" && gjson.GetBytes(m.Output, "ok").Type == gjson.False {
		return bad
	}
	return cmp.Or(momentTones[m.Status], neutral)
}

// state is the status in words, where the colour is not enough.
func (m *Moment) state() string {
	if m.Status == "Succeeded" || m.Status == "answered" || m.Status == "over" {
		return ""
	}
	return strings.ToLower(m.Status)
}

const (
	iconSpeech = "M2.5 3h11v7.5H7.5l-3 2.75V10.5h-2z"
	iconPerson = "M8 7.5a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM3 13.5c.5-4.75 9.5-4.75 10 0"
	iconClock  = "M8 2.25a5.75 5.75 0 1 0 .01 0zM8 5v3.25l2 1.25"
	iconArrow  = "M2.75 8h10.5M9.5 4.25 13.25 8 9.5 11.75"
	iconAgain  = "M13 8a5 5 0 1 1-1.6-3.65M12 2v2.75H9.25"
	iconBolt   = "M9 1.75 3 9.25h4.5L7 14.25l6-7.5H8.5z"
	iconNested = "M3.5 2.5v6a2 2 0 0 0 2 2h7M10 7.75l2.75 2.75L10 13.25"
)

var momentLooks = map[string]struct{ words, icon string }{
	"turn":             {"model turn", iconSpeech},
	"agent":            {"agent", iconSpeech},
	"tool":             {"tool", iconBolt},
	"page":             {"page", iconWindow},
	"human":            {"person", iconPerson},
	"question":         {"question", iconPerson},
	"transform":        {"transform", iconBraces},
	"wait":             {"wait", iconClock},
	"Sleeping":         {"timer", iconClock},
	"WaitingForPage":   {"wait for a tab", iconClock},
	"flow":             {"flow", iconNested},
	"forEach":          {"for each", iconNested},
	"item":             {"item", iconNested},
	"fail":             {"fail", iconCross},
	"run.retried":      {"retry", iconAgain},
	"step.retrying":    {"retry", iconAgain},
	"speaker.selected": {"next speaker", iconArrow},
	"ledger.task":      {"plan", iconReceipt},
	"ledger.progress":  {"progress", iconReceipt},
}

func (m *Moment) kindWords() string {
	if m.Kind == "question" && m.get("type") == "confirmation" {
		return "approval"
	}
	return cmp.Or(momentLooks[m.Kind].words, m.Kind)
}

func (m *Moment) icon() string { return cmp.Or(momentLooks[m.Kind].icon, iconArrow) }

func (m *Moment) get(path string) string { return gjson.GetBytes(m.Data, path).String() }

// title names a step by what it calls, or else by its node.
func (m *Moment) title() string {
	switch m.Kind {
	case "handoff":
		return m.get("from") + " → " + m.get("to")
	case "speaker.selected":
		return m.get("next")
	case "ledger.task":
		return "revision " + m.get("revision")
	case "ledger.progress":
		return "round " + m.get("round")
	}
	if m.Attempts == 0 {
		return m.Name
	}
	return cmp.Or(m.Name, m.Key)
}

// prose is what was said or decided.
func (m *Moment) prose() string {
	var text string
	switch m.Kind {
	case "turn":
		if !m.decides() {
			text = gjson.GetBytes(m.Output, "message.text").Str
		}
	case "question":
		text = m.get("prompt")
	case "route":
		text = gjson.GetBytes(m.Output, "reason").Str
	case "speaker.selected":
		text = m.get("reason")
	case "ledger.task":
		for i, step := range gjson.GetBytes(m.Data, "plan").Array() {
			text += fmt.Sprintf("%d. %s\n", i+1, step.Str)
		}
	case "ledger.progress":
		if text = m.get("reason"); m.get("done") != "true" {
			text += "\nTo " + m.get("next") + ": " + m.get("instruction")
		}
	case "run.retried", "step.retrying":
		text = cmp.Or(m.get("by"), "The node") + " tried again after: " + m.get("error.message")
	}
	return page.Clip(strings.TrimSpace(text), maxValueShown)
}

// decides reports whether the moment is a turn of a manager or selector whose answer shows as the next moment.
func (m *Moment) decides() bool {
	return (strings.HasPrefix(m.Key, "manager.") || strings.HasPrefix(m.Key, "selector.")) && gjson.Valid(gjson.GetBytes(m.Output, "message.text").Str)
}

// calls names the tools that a turn asked for.
func (m *Moment) calls() string {
	if m.Kind != "turn" {
		return ""
	}
	var names []string
	for _, name := range gjson.GetBytes(m.Output, "message.calls.#.name").Array() {
		names = append(names, name.Str)
	}
	return strings.Join(names, ", ")
}

func (m *Moment) model() string {
	if gjson.GetBytes(m.Output, "provider").Str == "scripted" {
		return "scripted"
	}
	return gjson.GetBytes(m.Output, "model").Str
}

// tags are short facts to show beside the title.
func (m *Moment) tags() (tags []string) {
	if m.Kind == "turn" && m.Output != nil {
		tags = append(tags, m.model())
		if tokens := gjson.GetBytes(m.Output, "usage.totalTokens"); tokens.Exists() {
			tags = append(tags, page.Count(int(tokens.Int()), "token"))
		}
	}
	if m.Kind == "ledger.progress" {
		for _, flag := range [][3]string{{"done", "true", "done"}, {"looping", "true", "looping"}, {"progressing", "false", "no progress"}} {
			if m.get(flag[0]) == flag[1] {
				tags = append(tags, flag[2])
			}
		}
	}
	if m.Attempts > 1 {
		tags = append(tags, page.Count(m.Attempts, "attempt"))
	}
	return tags
}

// answer gives who answered a question, and what.
func (m *Moment) answer() (by, text string) {
	if m.Kind != "question" {
		return "", ""
	}
	value := gjson.GetBytes(m.Output, "value")
	return gjson.GetBytes(m.Output, "by").Str, cmp.Or(map[string]string{"true": "Approved", "false": "Declined"}[value.Raw], page.Clip(value.Str, maxValueShown))
}

// receipt returns the receipt of a page step that has one, whether or not it is ok.
func (m *Moment) receipt() *page.Receipt {
	body := m.Output
	if m.Error != nil {
		body = m.Error.Details
	}
	var receipt page.Receipt
	if m.Kind != "page" || json.Unmarshal(body, &receipt) != nil || receipt.ID == "" {
		return nil
	}
	return &receipt
}

// streams reports whether text may arrive for the moment while it runs.
func (m *Moment) streams() bool {
	return m.Status == "Running" && (m.Kind == "turn" || m.Kind == "page")
}

// valueText spells JSON for reading, up to maxValueShown.
func valueText(value json.RawMessage) string {
	if len(value) > 4*maxValueShown {
		return page.Clip(strings.ToValidUTF8(string(value[:4*maxValueShown]), ""), maxValueShown)
	}
	return page.Clip(JSONText(value), maxValueShown)
}

// JSONText spells JSON for reading. Stored JSON has its markup escaped, which nobody wants to read.
func JSONText(value json.RawMessage) string {
	return exact.Unescape(jsonText(value, "  "))
}

// briefValue spells the start of some JSON, on one line.
func briefValue(value json.RawMessage) string {
	const most = 100
	return page.Clip(exact.Unescape(strings.ToValidUTF8(string(value[:min(len(value), 8*most)]), "")), most)
}

func eventLink(ctx context.Context, runID string, event int64) templ.SafeURL {
	return href(ctx, fmt.Sprintf("/runs/%s/events/%d", runID, event))
}
