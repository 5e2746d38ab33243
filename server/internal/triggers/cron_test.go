package triggers

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func calendarOf(t rapid.TB, expression, zoneName string) calendar {
	fields, err := parseCron(expression)
	if err != nil {
		t.Fatal(err)
	}
	zone, err := parseZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	return calendar{fields, zone}
}

func TestCronAcrossClockChanges(t *testing.T) {
	for _, c := range []struct{ expression, zone, from, want string }{
		{"30 2 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", "03-27 02:30+01, 03-28 03:00+02, 03-29 02:30+02"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-30T00:00:00Z", "10-30 02:30+02, 10-31 02:30+02, 11-01 02:30+01"},
		{"30 2 * * *", "Europe/Berlin", "2027-10-31T01:10:00Z", "11-01 02:30+01"},
		{"0,30 2,3 * * *", "America/New_York", "2027-03-14T05:00:00Z", "03-14 03:00-04, 03-14 03:30-04, 03-15 02:00-04"},
		{"30 * * * *", "America/New_York", "2027-03-14T06:00:00Z", "03-14 01:30-05, 03-14 03:30-04"},
		{"30 * * * *", "America/New_York", "2027-11-07T05:00:00Z", "11-07 01:30-04, 11-07 01:30-05, 11-07 02:30-05"},
		{"@daily", "America/Santiago", "2027-09-04T12:00:00Z", "09-05 01:00-03, 09-06 00:00-03"},
		{"0 9 * * mon", "Europe/Berlin", "2040-12-30T00:00:00Z", "12-31 09:00+01, 01-07 09:00+01"},
		{" 0  0 29 2 * ", "", "2027-01-01T00:00:00Z", "02-29 00:00+00"},
	} {
		calendar := calendarOf(t, c.expression, c.zone)
		at, _ := time.Parse(time.RFC3339, c.from)
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			at = calendar.next(at)
			got = append(got, at.In(calendar.zone).Format("01-02 15:04-07"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q in %s gave %v, want %s", c.expression, c.zone, got, c.want)
		}
	}
}

func TestSundayIsWeekdaySevenToo(t *testing.T) {
	for written, means := range map[string]string{
		"7": "0", "07": "0", "6,7": "0,6", "1-7": "0-6", "0-7": "0-6", "7-7": "0", "5-7": "0,5,6", "1-7/2": "0,1,3,5", "2-7/2": "2,4,6",
		"SAT-SUN": "0,6", "fri-7,1": "0,1,5,6",
	} {
		if got, want := calendarOf(t, "7 7 7 7 "+written, "").fields, calendarOf(t, "7 7 7 7 "+means, "").fields; *got != *want {
			t.Errorf("%s is %+v, want %+v", written, got, want)
		}
	}
	for _, weekday := range []string{"8", "17", "7-1", "5-7/0", "6-8"} {
		if _, err := parseCron("0 0 * * " + weekday); err == nil {
			t.Errorf("weekday %s was accepted", weekday)
		}
	}
}

// The model watches a clock minute by minute around a change.
func TestCronAgreesWithWatchingTheClock(t *testing.T) {
	if err := flag.Set("rapid.seed", "8"); err != nil {
		t.Fatal(err)
	}
	zones := []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll"}
	rapid.Check(t, func(t *rapid.T) {
		minute, hour := rapid.IntRange(0, 59).Draw(t, "minute"), rapid.SampledFrom([]string{"*", "0", "1", "2", "3", "23"}).Draw(t, "hour")
		c := calendarOf(t, fmt.Sprintf("%d %s * * *", minute, hour), rapid.SampledFrom(zones).Draw(t, "zone"))
		_, change := time.Date(2024, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, c.zone).ZoneBounds()
		shows := func(at time.Time) time.Time {
			local := at.In(c.zone)
			return time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
		}
		matches := func(clock time.Time) bool {
			return clock.Minute() == minute && (hour == "*" || fmt.Sprint(clock.Hour()) == hour)
		}
		after := change.Add(time.Duration(rapid.IntRange(-4*3600, 3*3600).Draw(t, "seconds")) * time.Second)
		at := change.Add(-5 * time.Hour)
		for highest, occurs := shows(at), false; !occurs || !at.After(after); {
			at = at.Add(time.Minute)
			for occurs = false; highest.Before(shows(at)); {
				highest = highest.Add(time.Minute)
				occurs = occurs || matches(highest)
			}
			if hour == "*" {
				occurs = matches(shows(at))
			}
		}
		if got := c.next(after); !got.Equal(at) {
			t.Fatalf("after %s: got %s, want %s", after, got.In(c.zone), at)
		}
	})
}
