package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// The budget for the state and records of one description, in bytes of JSON.
const (
	defaultBudget = 16_000
	maxBudget     = 1 << 20
)

// addReadable adds the state and one page of records. The state may take half
// of the budget, and a page always has a record, so that paging gets somewhere.
func (e *Engine) addReadable(out *page.Description, query page.Query, shown map[string]bool) {
	budget := min(cmp.Or(max(query.Budget, 0), defaultBudget), maxBudget)
	out.State, out.Records = map[string]any{}, []page.Record{}
	share := budget / 2 / max(1, len(e.world.state))
	for key, text := range e.world.state {
		out.State[key] = e.within(text, share)
		budget -= min(len(text), share)
	}
	skip, _ := strconv.Atoi(query.Cursor) // no cursor is the first page
	words := strings.Fields(strings.ToLower(query.Search))
	for element := e.world.records.Front(); element != nil; element = element.Next() {
		record := element.Value.(bridge.Record)
		if !shown[record.Region] || !e.matches(record, words) {
			continue
		}
		if out.TotalRecords++; out.TotalRecords <= skip || out.Next != "" {
			continue
		}
		size := len(record.ID) + len(record.Label) + len(record.Region) + len(record.Fields) + len(`{"id":"","label":"","fields":},`)
		if size > budget && len(out.Records) > 0 {
			out.Next = strconv.Itoa(out.TotalRecords - 1)
			continue
		}
		out.Records = append(out.Records, e.readable(record, size > budget))
		budget -= size
	}
}

// within returns JSON text as a redacted value, or as clipped text if it is too long.
func (e *Engine) within(text string, limit int) any {
	value := e.vault.scrub(parse(text))
	if len(text) > limit {
		return page.Clip(page.Text(value), limit)
	}
	return value
}

func (e *Engine) matches(record bridge.Record, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(e.vault.redact(record.ID + " " + record.Label + " " + record.Fields))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

func (e *Engine) readable(record bridge.Record, clip bool) page.Record {
	fields, _ := parse(record.Fields).(map[string]any)
	out := page.Record{ID: e.vault.text(record.ID), Label: e.vault.text(record.Label), Region: record.Region, Fields: e.vault.scrubObject(fields)}
	if clip {
		out.Fields = e.vault.args(fields)
	}
	return out
}
