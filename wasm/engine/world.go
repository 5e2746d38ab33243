package engine

import (
	"container/list"
	"strconv"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// The world is the engine's copy of what the page lets a model read. The host
// sends only what changes, so keeping and comparing it costs no more than that.
type world struct {
	place   bridge.Place
	regions []string
	// state maps each key to its value as JSON text.
	state map[string]string
	// records holds bridge.Record values in the order of their declaration.
	records *list.List
	byID    map[string]*list.Element
	// before is set while an operation runs.
	before *baseline
}

// A baseline holds the old value of each thing that has changed since watch.
type baseline struct {
	route   string
	state   map[string]string
	records map[string]bridge.Record
	// arrived holds each record that was not there before, as it first appeared.
	arrived map[string]bridge.Record
	// touched lists the state keys that changed since it was last emptied.
	touched []string
}

func newWorld() world {
	return world{state: map[string]string{}, records: list.New(), byID: map[string]*list.Element{}}
}

// watch starts a new comparison for the change summary.
func (w *world) watch() {
	w.before = &baseline{route: w.place.Route, state: map[string]string{}, records: map[string]bridge.Record{}, arrived: map[string]bridge.Record{}}
}

func (w *world) apply(changes *bridge.Changes) (complaints []string) {
	if changes.Place != nil {
		w.place = *changes.Place
	}
	if changes.Regions != nil {
		w.regions = *changes.Regions
	}
	for key, value := range changes.State {
		w.setState(key, value)
	}
	for _, record := range changes.Records {
		if w.byID[record.ID] == nil && len(w.byID) >= maxDeclared {
			complaints = []string{"the page declares more than " + strconv.Itoa(maxDeclared) + " records, and the rest are ignored"}
			continue
		}
		w.setRecord(record)
	}
	return complaints
}

func (w *world) setState(key, value string) {
	if w.before != nil {
		if _, noted := w.before.state[key]; !noted {
			w.before.state[key] = w.state[key]
		}
		w.before.touched = append(w.before.touched, key)
	}
	if w.state[key] = value; value == "" {
		delete(w.state, key)
	}
}

func (w *world) setRecord(record bridge.Record) {
	if w.before != nil {
		if _, noted := w.before.records[record.ID]; !noted {
			w.before.records[record.ID], w.before.arrived[record.ID] = w.record(record.ID), record
		}
	}
	switch element := w.byID[record.ID]; {
	case element == nil && !record.Withdrawn:
		w.byID[record.ID] = w.records.PushBack(record)
	case element != nil && record.Withdrawn:
		w.records.Remove(element)
		delete(w.byID, record.ID)
	case element != nil:
		element.Value = record
	}
}

// record returns the record, marked as withdrawn if there is none.
func (w *world) record(id string) bridge.Record {
	if element := w.byID[id]; element != nil {
		return element.Value.(bridge.Record)
	}
	return bridge.Record{ID: id, Withdrawn: true}
}
