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

func (t Trigger) fields(flowNames []string) (all []Field) {
	if t.Name == "" {
		all = append(all, Field{Name: "name", Label: "Name", Required: true, Placeholder: "nightly-refunds"})
	}
	all = append(all,
		Field{Name: "flow.flowId", Label: "Flow", Required: true, Suggestions: flowNames},
		Field{Name: "flow.version", Label: "Version", Placeholder: "The active one"})
	switch t.Type {
	case "cron":
		all = append(all,
			Field{Name: "cron", Label: "Schedule", Required: true, Placeholder: "30 2 * * MON-FRI", Hint: "Minute, hour, day, month and weekday."},
			Field{Name: "timeZone", Label: "Time zone", Placeholder: "UTC", Hint: "Such as Europe/Berlin or America/New_York."})
	case "interval":
		all = append(all, Field{Name: "every", Label: "Every", Required: true, Placeholder: "15m"})
	default:
		all = append(all, Field{Name: "secret", Label: "Signing secret", Control: Secret, Required: t.Name == "",
			Hint: "Make one with: openssl rand -base64 32. Left empty, a stored one stays."})
	}
	if t.Type != "webhook" {
		all = append(all,
			Field{Name: "input", Label: "Input", Control: Code, Placeholder: "{}", Hint: "JSON, the same for every run."},
			Field{Name: "missed", Label: "After downtime", Options: []Option{{"", "Run once for all that was missed"}, {"skip", "Skip what was missed"}}},
			Field{Name: "overlap", Label: "While the last run has not ended", Options: []Option{{"", "Start another"}, {"skip", "Skip"}}})
	}
	return all
}

var subjectFields = []Field{
	{Name: "subject.app", Label: "App"},
	{Name: "subject.tenant", Label: "Tenant"},
	{Name: "subject.user", Label: "User", Hint: "Page steps run in this user's tab."},
}
