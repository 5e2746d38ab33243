package triggers

import (
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// Type is what makes a trigger occur.
type Type string

// The types of trigger.
const (
	Cron     Type = "cron"
	Interval Type = "interval"
	Webhook  Type = "webhook"
)

// skip is the value of Missed and Overlap that starts no run.
const skip = "skip"

// TriggerSpec says when to start which flow, and for whom.
type TriggerSpec struct {
	Type     Type            `json:"type" enum:"cron,interval,webhook"`
	Flow     flows.FlowRef   `json:"flow"`
	Cron     string          `json:"cron,omitempty" maxLength:"1000" example:"30 2 * * MON-FRI"`
	TimeZone string          `json:"timeZone,omitempty" maxLength:"100" doc:"Of a cron trigger. UTC by default."`
	Every    string          `json:"every,omitempty" doc:"Of an interval trigger: 1s or more." example:"15m"`
	Missed   string          `json:"missed,omitempty" enum:"once,skip" doc:"For occurrences that pass while no server runs: one run for them all (the default), or none."`
	Overlap  string          `json:"overlap,omitempty" enum:"allow,skip" doc:"Whether to start a run while the last one has not ended. Allowed by default."`
	Input    json.RawMessage `json:"input,omitempty" doc:"Of each scheduled run. A webhook's payload is its run's input."`
	Subject  *auth.Subject   `json:"subject,omitempty" doc:"The user on whose behalf its runs work."`
	Paused   bool            `json:"paused,omitempty"`
}

// TriggerChange is a trigger as it is saved.
type TriggerChange struct {
	TriggerSpec
	Secret *string `json:"secret,omitempty" writeOnly:"true" doc:"Verifies a webhook. Leave it out to keep the stored one."`
}

// Check finds every problem that does not depend on what a server holds.
func (c TriggerChange) Check(name string) error {
	if err := registry.CheckName("trigger", name); err != nil {
		return err
	}
	var problems fault.Fields
	for _, field := range []struct {
		name           string
		given, belongs bool
	}{
		{"cron", c.Cron != "", c.Type == Cron},
		{"timeZone", c.TimeZone != "", c.Type == Cron},
		{"every", c.Every != "", c.Type == Interval},
		{"missed", c.Missed != "", c.Type != Webhook},
		{"overlap", c.Overlap != "", c.Type != Webhook},
		{"input", c.Input != nil, c.Type != Webhook},
		{"secret", c.Secret != nil, c.Type == Webhook},
	} {
		if field.given && !field.belongs {
			problems.Add(field.name, "does not apply to a trigger of type %s; remove it", c.Type)
		}
	}
	if c.Secret != nil && c.Type == Webhook {
		webhooks.CheckSecret(&problems, *c.Secret)
	}
	c.schedule(&problems)
	return refusal(problems, name)
}

func refusal(problems fault.Fields, name string) error {
	return problems.Err("trigger %q cannot be saved", name)
}

// A schedule gives the first occurrence after now. An interval counts from last.
type schedule func(last, now time.Time) time.Time

// schedule is usable only if it adds no problem.
func (s TriggerSpec) schedule(problems *fault.Fields) schedule {
	switch s.Type {
	case Cron:
		fields, err := parseCron(s.Cron)
		if err != nil {
			problems.Add("cron", "%v", err)
		}
		zone, err := parseZone(s.TimeZone)
		if err != nil {
			problems.Add("timeZone", "%v", err)
		}
		return func(_, now time.Time) time.Time { return calendar{fields, zone}.next(now) }
	case Interval:
		parsed, err := flows.ParseDuration(s.Every)
		every := time.Duration(parsed)
		if err != nil || every < time.Second {
			problems.Add("every", "must be a duration of 1s or more, such as 15m or 7d")
		}
		return func(last, now time.Time) time.Time { return last.Add(now.Sub(last).Truncate(every) + every) }
	}
	return func(_, _ time.Time) time.Time { return time.Time{} }
}

// next is the zero time for a trigger that does not occur by itself.
func (s TriggerSpec) next(last, now time.Time) (time.Time, error) {
	var problems fault.Fields
	schedule := s.schedule(&problems)
	if s.Paused || len(problems) > 0 {
		return time.Time{}, problems.Err("the schedule cannot be read")
	}
	return schedule(last, now), nil
}

func (s TriggerSpec) sameSchedule(other TriggerSpec) bool {
	return s.Type == other.Type && s.Cron == other.Cron && s.TimeZone == other.TimeZone && s.Every == other.Every && s.Paused == other.Paused
}
