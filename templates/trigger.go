package templates

import (
	"cmp"
	"time"

	"github.com/stepwell-run/stepwell/flows"
)

// Trigger is what the console shows of one. A new one has only its type.
type Trigger struct {
	Name, Type                 string
	Flow                       flows.FlowRef
	Cron, TimeZone, Every, URL string
	Paused                     bool
	NextAt, LastAt             time.Time
	LastRunID, LastNote        string
	// Fields and Subject are the two parts of its form.
	Fields, Subject []Field
}

var triggerTypes = []Option{{"cron", "At set times"}, {"interval", "At intervals"}, {"webhook", "On a webhook"}}

func (t Trigger) when() string {
	switch t.Type {
	case "cron":
		return t.Cron + " (" + cmp.Or(t.TimeZone, "UTC") + ")"
	case "interval":
		return "every " + t.Every
	}
	return "on a webhook"
}

func (t Trigger) state() (tone, string) {
	switch {
	case t.Paused:
		return neutral, "Paused"
	case t.LastNote != "":
		return warn, "No run"
	}
	return good, "Active"
}

func (t Trigger) formPath() string {
	if t.Name == "" {
		return "/new/trigger"
	}
	return "/triggers/" + t.Name
}
