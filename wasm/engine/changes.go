package engine

import (
	"encoding/json"
	"maps"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// maxListed bounds each list in a change summary. The rest are counted.
const maxListed = 20

// summarize ends the comparison that watch began.
func (e *Engine) summarize(sight bridge.Sight) page.Changes {
	before := e.world.before
	e.world.before = nil
	s := summary{Engine: e, Changes: page.Changes{Observed: true, State: map[string]page.Change{}}}
	for _, key := range page.SortedKeys(before.state) {
		if old, now := before.state[key], e.world.state[key]; old != now && s.fits(len(s.State)) {
			s.State[key] = s.change(parse(old), parse(now))
		}
	}
	for _, id := range page.SortedKeys(before.records) {
		old, now := before.records[id], e.world.record(id)
		if old.Withdrawn && !now.Withdrawn {
			// A flow often brings a row into view, and then changes it.
			s.Records.Added, old = s.add(s.Records.Added, id), before.arrived[id]
		}
		s.compare(old, now)
	}
	added, removed := e.registry.changes()
	s.Actions = page.ActionChanges{Added: s.texts(added), Removed: s.texts(removed)}
	if before.route != e.world.place.Route {
		s.Page.Route = &page.Change{Old: e.vault.route(before.route), New: e.vault.route(e.world.place.Route)}
	}
	s.Page.Alerts = s.texts(sight.Alerts)
	for _, wrong := range sight.FieldErrors {
		if s.fits(len(s.Page.FieldErrors)) {
			s.Page.FieldErrors = append(s.Page.FieldErrors, page.FieldError{Field: e.vault.text(wrong.Field), Message: e.vault.text(wrong.Message)})
		}
	}
	return s.Changes
}

type summary struct {
	*Engine
	page.Changes
}

// fits reports whether a list of that length has room, and counts the change if not.
func (s *summary) fits(length int) bool {
	if length >= maxListed {
		s.Omitted++
	}
	return length < maxListed
}

func (s *summary) add(listed []string, text string) []string {
	if s.fits(len(listed)) {
		return append(listed, s.vault.text(text))
	}
	return listed
}

func (s *summary) texts(texts []string) (listed []string) {
	for _, text := range texts {
		listed = s.add(listed, text)
	}
	return listed
}

func (s *summary) change(old, now any) page.Change {
	return page.Change{Old: s.vault.value(old), New: s.vault.value(now)}
}

func (s *summary) compare(old, now bridge.Record) {
	records := &s.Records
	switch {
	case old == now || old.Withdrawn:
	case now.Withdrawn:
		records.Removed = s.add(records.Removed, now.ID)
	case old.Fields != now.Fields && s.fits(len(records.Updated)):
		if records.Updated == nil {
			records.Updated = map[string]map[string]page.Change{}
		}
		records.Updated[s.vault.text(now.ID)] = s.compareFields(old.Fields, now.Fields)
	}
}

func (s *summary) compareFields(oldJSON, nowJSON string) map[string]page.Change {
	old, now, names := splitFields(oldJSON), splitFields(nowJSON), map[string]json.RawMessage{}
	maps.Copy(names, old)
	maps.Copy(names, now)
	changed := map[string]page.Change{}
	for _, name := range page.SortedKeys(names) {
		if was, is := string(old[name]), string(now[name]); was != is && s.fits(len(changed)) {
			changed[name] = s.change(parse(was), parse(is))
		}
	}
	return changed
}

func splitFields(text string) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(text), &fields) // what is not an object has no fields
	return fields
}

// parse decodes JSON text from the host. No text gives nil.
func parse(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}
