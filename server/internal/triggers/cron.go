package triggers

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a container often has no zone files

	"github.com/robfig/cron/v3"
)

const allHours = 1<<24 - 1

// calendar is a cron expression in a time zone. The library matches readings of a
// clock; which instant a reading means when the clock changes is decided here.
type calendar struct {
	fields *cron.SpecSchedule
	zone   *time.Location
}

func parseCron(expression string) (*cron.SpecSchedule, error) {
	switch expression = strings.TrimSpace(expression); {
	case strings.Contains(expression, "="):
		return nil, errors.New("must not name a time zone; put that in timeZone")
	case strings.HasPrefix(expression, "@every"):
		return nil, errors.New("cannot be @every; use a trigger of type interval")
	}
	parsed, err := cron.ParseStandard(sundayAsZero(expression))
	if err != nil {
		return nil, fmt.Errorf(`must be minute, hour, day, month and weekday (0-7 or SUN-SAT), as in "30 2 * * MON-FRI": %w`, err)
	}
	fields := parsed.(*cron.SpecSchedule)
	if fields.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("names a date that never comes")
	}
	return fields, nil
}

// toSunday matches a term of the weekday field that is, or ends at, the week's second Sunday.
var toSunday = regexp.MustCompile(`(?i)^(?:0?7|(?:0?([0-7])|(mon|tue|wed|thu|fri|sat))-(?:0?7|sun)(?:/([1-7]))?)$`)

// sundayAsZero rewrites weekdays such as 7, 5-7 and SAT-SUN, for the library's week ends with Saturday.
func sundayAsZero(expression string) string {
	fields := strings.Fields(expression)
	if len(fields) != 5 {
		return expression
	}
	var days []string
	for term := range strings.SplitSeq(fields[4], ",") {
		match := toSunday.FindStringSubmatch(term)
		if match == nil {
			days = append(days, term)
			continue
		}
		first, _ := strconv.Atoi(cmp.Or(match[1], "7"))
		if match[2] != "" {
			first = strings.Index("sunmontuewedthufrisat", strings.ToLower(match[2])) / 3
		}
		step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		for day := first; day <= 7; day += step {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	return strings.Join(fields[:4], " ") + " " + strings.Join(days, ",")
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local { // nodes may differ in theirs
		return nil, fmt.Errorf("%q is not a time zone; write one like Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// next returns the first occurrence after an instant. An expression that holds for
// every hour follows the clock as it is. Any other occurs when the clock first
// reaches or passes its time, so a change neither drops nor doubles it.
func (c calendar) next(after time.Time) time.Time {
	hourly := c.fields.Hour&allHours == allHours
	reached := c.reading(after)
	if start, _ := after.In(c.zone).ZoneBounds(); !hourly && !start.IsZero() {
		if before := c.reading(start.Add(-time.Second)); before.After(reached) {
			reached = before
		}
	}
	for from := after; ; {
		wanted := c.fields.Next(reached)
		if wanted.IsZero() {
			return wanted
		}
		at, end := from.Add(max(wanted.Sub(c.reading(from)), 0)), c.offsetEnd(from)
		if end.IsZero() || at.Before(end) {
			return at.UTC()
		}
		if from = end; hourly {
			reached = c.reading(end).Add(-time.Second)
		}
	}
}

// reading is what the zone's clocks show at an instant, held as a time in UTC.
func (c calendar) reading(t time.Time) time.Time {
	_, offset := t.In(c.zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// offsetEnd returns an instant up to which the zone keeps the offset that it has at t.
func (c calendar) offsetEnd(t time.Time) time.Time {
	_, end := t.In(c.zone).ZoneBounds()
	if !end.IsZero() && !end.After(t) { // Go ends a leap year's last period a day early
		return end.Add(24 * time.Hour)
	}
	return end
}
