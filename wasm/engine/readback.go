package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// readBackTimeout lets a control that shows its value late catch up.
const readBackTimeout = 500.0

// A setValue is a value that a control was seen to hold in some turn.
type setValue struct {
	act    bridge.Act
	wanted any
	turn   int
}

// readBack checks that a control holds what was put in it.
func (o *operation) readBack(s *step, act bridge.Act) (page.Effect, *failure) {
	param, _ := act.Primitive.Param()
	wanted := s.Args[param.Name]
	for deadline := o.now + readBackTimeout; ; o.watch(deadline) {
		reading, err := o.read(act.Action, act.Primitive)
		holds, respelled := compareReading(act.Primitive, wanted, reading)
		secret := o.vault.holdsSecret(wanted)
		if secret {
			o.vault.keep(reading.Value) // what the page made of a secret gives it away
		}
		switch {
		case err != nil:
			return page.Unknown, failOn(err, page.ExecutionFailed, "it could not be read back")
		case reading.Gone:
			return page.Dispatched, nil
		case holds:
			if respelled {
				s.Note = `the page shows it as "` + reading.Value + `"`
			}
			o.marks.set(valueMark+string(act.Primitive)+":"+act.Action, o.digestOf(reading))
			o.lastValue = &setValue{act, wanted, o.turn}
			return page.Verified, nil
		case o.cancelled:
			return page.Unknown, cancelled()
		case o.now >= deadline:
			return page.Unknown, fail(page.ExecutionFailed, `the page did not keep the value: the control holds "%s"`, shownAs(reading))
		}
	}
}

// checkLastValue fails if the page has replaced what the last step entered, as
// it does when a form's data arrives late. The next step may well be the save.
func (o *operation) checkLastValue(s *step) *failure {
	last := o.lastValue
	if last == nil || last.turn == o.turn {
		return nil
	}
	reading, err := o.read(last.act.Action, last.act.Primitive)
	if holds, _ := compareReading(last.act.Primitive, last.wanted, reading); holds || reading.Gone || err != nil {
		return nil
	}
	return fail(page.ActionUnavailable, "the page has replaced the value of %s since it was entered", last.act.Action).at(s)
}

func (t *task) read(action string, primitive page.Primitive) (reading bridge.Reading, err error) {
	err = t.ask(bridge.Read, bridge.Act{Action: action, Primitive: primitive}, &reading)
	return reading, err
}

func shownAs(reading bridge.Reading) string {
	names := make([]string, len(reading.Chosen))
	for i, option := range reading.Chosen {
		names[i] = strings.Join(slices.Compact(slices.Clone(option)), " / ")
	}
	return cmp.Or(strings.Join(names, ", "), reading.Value)
}

func compareReading(primitive page.Primitive, wanted any, reading bridge.Reading) (holds, respelled bool) {
	if primitive == page.Select {
		return choseExactly(wanted, reading.Chosen), false
	}
	text := page.Text(wanted)
	if text == reading.Value {
		return true, false
	}
	harmless := primitive == page.Type && isRespelling(text, reading.Value)
	return harmless, harmless
}

func choseExactly(wanted any, chosen [][]string) bool {
	values, many := wanted.([]any)
	if !many {
		values = []any{wanted}
	}
	matched := map[int]bool{}
	for _, value := range values {
		i := slices.IndexFunc(chosen, func(names []string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(squeeze(name), squeeze(page.Text(value))) })
		})
		if i < 0 {
			return false
		}
		matched[i] = true
	}
	return len(matched) == len(chosen)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// isRespelling reports whether a formatter has changed only how a value looks:
// its case, its spacing, the separators in a code, or the notation of a number.
func isRespelling(typed, shown string) bool {
	typed, shown = strings.ToLower(squeeze(typed)), strings.ToLower(squeeze(shown))
	if typed == shown {
		return true
	}
	if number, isNumber := plainNumber(typed); isNumber {
		if readings := numberReadings(shown); len(readings) > 0 || strings.ContainsAny(typed, "-.") {
			return slices.Contains(readings, number) && (typed[0] != '0' || strings.Contains(typed, ".") || significant(typed) == significant(shown))
		}
	}
	if significant(typed) != significant(shown) {
		readings := numberReadings(typed) // 1,000 may get its decimals
		return len(readings) > 0 && strings.Trim(typed, "-.,0123456789") == "" &&
			slices.Contains(numberReadings(shown), readings[0]) && isSubsequence(typed, shown)
	}
	// Separators may come and go among digits. Among letters they carry meaning,
	// as in john.doe, so there they may only be added.
	digitsOnly := strings.Trim(significant(typed), "0123456789+") == "" && !strings.ContainsAny(typed, ".,")
	return digitsOnly && significant(typed) != "" && !isRegrouped(typed, shown) || isSubsequence(typed, shown)
}

// isRegrouped reports whether digits have moved between the groups of what may be a date or
// a time, as from 1/2/2030 to 12/20/30. Groups that are only split, or only joined, say the same.
func isRegrouped(typed, shown string) bool {
	before, after := strings.Join(groups(typed), " "), strings.Join(groups(shown), " ")
	return (len(significant(typed)) <= len("20301231") || strings.Contains(typed, ":")) && !isSubsequence(before, after) && !isSubsequence(after, before)
}

func groups(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" -./(),:_", r) })
}

func significant(text string) string { return strings.Join(groups(text), "") }

func isSubsequence(short, long string) bool {
	for _, r := range short {
		_, rest, found := strings.Cut(long, string(r))
		if !found {
			return false
		}
		long = rest
	}
	return true
}

func plainNumber(text string) (float64, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && len(text) <= 15 && strings.Trim(text, "-.0123456789") == ""
}

// numberReadings returns what a formatted amount may mean, with a point or with
// a comma before its decimals. It is empty for what is not an amount.
func numberReadings(shown string) (readings []float64) {
	sign := ""
	if first := strings.IndexAny(shown, "0123456789"); first > 0 && strings.ContainsAny(shown[:first], "-−") {
		sign = "-"
	}
	amount := strings.TrimFunc(shown, func(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != ',' })
	for _, point := range []string{".", ","} {
		whole, decimals, _ := strings.Cut(amount, point)
		groups := strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(".,' ’", r) })
		if len(groups) > 1 && len(groups[len(groups)-1]) != 3 {
			continue
		}
		if number, ok := plainNumber(strings.Join(groups, "") + "." + strings.TrimRight(decimals, "0")); ok {
			if sign != "" {
				number = -number
			}
			readings = append(readings, number)
		}
	}
	return readings
}
