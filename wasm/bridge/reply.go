package bridge

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A Sight is what the page shows beyond its declarations. The host reads the
// declared state afresh for each Sight and each [Activity].
type Sight struct {
	// Alerts and FieldErrors are those that appeared since Begin.
	Alerts      []string          `json:"alerts,omitempty"`
	FieldErrors []page.FieldError `json:"fieldErrors,omitempty"`
	// Secrets holds the values of the page's secret fields, to be redacted.
	Secrets []string `json:"secrets,omitempty"`
	// Disturbed is set if the person has used the page or its history since the last Dispatch.
	Disturbed bool `json:"disturbed,omitempty"`
}

// A Target holds the facts about an action at one moment. With none of its
// obstacles set, the action can run.
type Target struct {
	// Reason is the app's own word, from available, that it cannot run.
	Reason string `json:"reason,omitempty"`
	// Unavailable is set when available gave false, with no reason.
	Unavailable bool `json:"unavailable,omitempty"`
	// OutOfRegion is set when its region is not shown or does not hold its element.
	OutOfRegion bool   `json:"outOfRegion,omitempty"`
	Missing     bool   `json:"missing,omitempty"`
	Hidden      bool   `json:"hidden,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
	CoveredBy   string `json:"coveredBy,omitempty"`
	Moving      bool   `json:"moving,omitempty"`

	// Record is what the action's record function gave, "" for none. It is nil
	// for an action that declares no such function.
	Record *string `json:"record,omitempty"`
	// Primitive is the one that suits the element.
	Primitive page.Primitive `json:"primitive,omitempty"`
	// Secret is set for a password field, or one marked as secret.
	Secret  bool  `json:"secret,omitempty"`
	Options []any `json:"options,omitempty"`
}

// An Outcome is what a handler or a result function gave, or why a primitive
// could not start.
type Outcome struct {
	Data json.RawMessage `json:"data,omitempty"`
	// Unreadable says why the value could not be turned into JSON.
	Unreadable string `json:"unreadable,omitempty"`
	// Refused says why the control cannot take the argument. Nothing was changed.
	Refused string `json:"refused,omitempty"`
}

// Activity is what the last Dispatch has set going.
type Activity struct {
	// Requests are still pending and Failed have gone wrong, each as "POST /path".
	Requests []string `json:"requests,omitempty"`
	Failed   []string `json:"failed,omitempty"`
	// Deferred are the pending requests that one of its own timers led to.
	Deferred []string `json:"deferred,omitempty"`
	// Debounce is the step's limit in milliseconds, while something that may be its debounce
	// is pending: a timer, or a request behind a timer that is older than the step.
	Debounce float64 `json:"debounce,omitempty"`
	// Leaving is set once the browser has begun to load another document.
	Leaving bool `json:"leaving,omitempty"`
	// Routed is set once a link or a router has led somewhere, if only to where the page was.
	Routed bool `json:"routed,omitempty"`
}

// A Reading is what a control holds.
type Reading struct {
	// Gone is set when the control has left the page, or shows no value.
	Gone bool `json:"gone,omitempty"`
	// Value is the text of a field, or "true" or "false" for a checkbox. For a custom
	// select it is the text that shows, which stays the same when its list is gone.
	Value string `json:"value,omitempty"`
	// Chosen lists the selected options, each by all the names that it has.
	Chosen [][]string `json:"chosen,omitempty"`
}

// A Verdict is what a check, failWhen or validate function gave: a string is a
// Reason, and any other truthy value Holds.
type Verdict struct {
	Holds  bool   `json:"holds,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// An Answer is the person's reply to a [Question].
type Answer struct {
	Approved bool `json:"approved"`
	Remember bool `json:"remember,omitempty"`
}
