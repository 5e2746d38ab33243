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
	routeMark = "route"
	// hiddenMark tells apart the routes that are shown alike, because a part is hidden.
	hiddenMark = "hidden"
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

// markLeftBehind notes the route and the state that a finished step changed, and reads the
// earlier controls again. Mere typing or ticking spares that, or a long form would cost its square.
func (o *operation) markLeftBehind(s *step, onlyFilled bool) {
	if s.parent == nil {
		return
	}
	o.markRoute()
	slices.Sort(o.world.before.touched)
	for _, key := range slices.Compact(o.world.before.touched) {
		o.marks.set(stateMark+key, o.currentMark(stateMark+key))
	}
	reread := !onlyFilled && o.strayed(s) == nil
	for key := range o.marks.all {
		if action, isControl := markedAction(key); isControl && (reread || o.registry.find(action) == nil) {
			o.marks.set(key, o.currentMark(key))
		}
	}
}

// markFailure brings the state up to the moment of a failure, and forgets the controls that
// have closed. A record or value that has changed is not what the steps left behind, and
// nor is the route if the person may have changed it.
func (o *operation) markFailure(sight bridge.Sight) {
	for _, key := range page.SortedKeys(o.marks.all) {
		_, isControl := markedAction(key)
		if now := o.currentMark(key); isControl && now == "" || strings.HasPrefix(key, stateMark) {
			o.marks.set(key, now)
		}
	}
	if o.marks.all[routeMark] != "" && !sight.Disturbed {
		o.markRoute()
	}
}

func (o *operation) markRoute() {
	o.marks.set(routeMark, o.currentMark(routeMark))
	o.marks.set(hiddenMark, o.currentMark(hiddenMark))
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
		case key == hiddenMark:
			differences = append(differences, "the page's address has changed")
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
	case key == hiddenMark:
		if route := o.vault.redact(o.world.place.Route); route != o.vault.route(route) {
			return digest([]byte(o.setup.Session.Salt + route))
		}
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
