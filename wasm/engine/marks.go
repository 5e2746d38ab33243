package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// The keys of marks are stored, so these prefixes never change.
const (
	routeMark  = "route"
	recordMark = "record:" // + action
	valueMark  = "value:"  // + primitive + ":" + action
	stateMark  = "state:"  // + key
)

// Marks describe what a run's steps have left behind, so that a resume can tell
// whether the page is still as the run left it. Values are kept only as digests.
type marks struct {
	all map[string]string
	// unsaved holds the changes since the last journal entry; "" removes a mark.
	unsaved map[string]string
}

func newMarks() marks { return marks{all: map[string]string{}, unsaved: map[string]string{}} }

func (m *marks) set(key, value string) {
	if m.all[key] != value {
		m.unsaved[key] = value
	}
	if m.all[key] = value; value == "" {
		delete(m.all, key)
	}
}

// markLeftBehind notes the route and the state that a finished step changed, and
// forgets the controls that it closed.
func (o *operation) markLeftBehind(s *step) {
	if s.parent == nil {
		return
	}
	o.marks.set(routeMark, o.currentMark(routeMark))
	slices.Sort(o.world.before.touched)
	for _, key := range slices.Compact(o.world.before.touched) {
		o.marks.set(stateMark+key, o.currentMark(stateMark+key))
	}
	for key := range o.marks.all {
		if action, isControl := markedAction(key); isControl && o.registry.find(action) == nil {
			o.marks.set(key, "")
		}
	}
}

// refreshMarks brings the marks up to the moment of a failure.
func (o *operation) refreshMarks() {
	for _, key := range page.SortedKeys(o.marks.all) {
		o.marks.set(key, o.currentMark(key))
	}
}

// moved says, for each mark that no longer holds, what is different.
func (o *operation) moved() (differences []string) {
	for _, key := range page.SortedKeys(o.marks.all) {
		was, now := o.marks.all[key], o.currentMark(key)
		action, isControl := markedAction(key)
		switch {
		case was == now:
		case key == routeMark:
			differences = append(differences, "the page was at "+was+" and is now at "+now)
		case !isControl:
			differences = append(differences, `the state "`+strings.TrimPrefix(key, stateMark)+`" has changed`)
		case now == "":
			differences = append(differences, action+" is no longer in the page")
		case strings.HasPrefix(key, recordMark):
			differences = append(differences, action+" showed "+was+" and now shows "+now)
		default:
			differences = append(differences, "the value of "+action+" has changed")
		}
	}
	slices.Sort(differences)
	return slices.Compact(differences)
}

func markedAction(key string) (action string, isControl bool) {
	if rest, ok := strings.CutPrefix(key, valueMark); ok {
		_, action, _ = strings.Cut(rest, ":")
		return action, true
	}
	return strings.CutPrefix(key, recordMark)
}

// currentMark reads a mark from the page. It is "" for a control that is not there.
func (o *operation) currentMark(key string) string {
	action, isControl := markedAction(key)
	d := o.registry.find(action)
	switch {
	case key == routeMark:
		return o.vault.route(o.world.place.Route)
	case !isControl:
		return digest([]byte(o.vault.redact(o.world.state[strings.TrimPrefix(key, stateMark)])))
	case d == nil:
	case strings.HasPrefix(key, recordMark):
		if target, _ := o.probe(d, bridge.Aim{Action: action}); target.Record != nil {
			return recordName(*target.Record)
		}
	default:
		primitive, _, _ := strings.Cut(strings.TrimPrefix(key, valueMark), ":")
		if reading, err := o.read(action, page.Primitive(primitive)); err == nil && !reading.Gone {
			return o.digestOf(reading)
		}
	}
	return ""
}

func (e *Engine) digestOf(reading bridge.Reading) string {
	return digest([]byte(e.vault.redact(cmp.Or(reading.Value, shownAs(reading)))))
}
