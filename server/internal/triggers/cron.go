package triggers

import (
	"errors"
	"fmt"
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
	parsed, err := cron.ParseStandard(expression)
	if err != nil {
		return nil, fmt.Errorf(`must be minute, hour, day, month and weekday (0-6 or SUN-SAT), as in "30 2 * * MON-FRI": %w`, err)
	}
	fields := parsed.(*cron.SpecSchedule)
	if fields.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, errors.New("names a date that never comes")
	}
	return fields, nil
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
