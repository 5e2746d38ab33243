package page

// Changes summarizes how the page differs after an operation.
type Changes struct {
	// Observed is false when the page could not be compared, as after a reload.
	// An empty summary then does not mean that nothing changed.
	Observed bool              `json:"observed"`
	Records  RecordChanges     `json:"records"`
	State    map[string]Change `json:"state"`
	Actions  ActionChanges     `json:"actions"`
	Page     PageChanges       `json:"page"`
	// Omitted counts the changes left out to keep the summary short.
	Omitted int `json:"omitted,omitempty"`
}

// A Change holds a value before and after. Both are absent from the stored
// receipt of an action that is not retained.
type Change struct {
	Old any `json:"old,omitempty"`
	New any `json:"new,omitempty"`
}

// RecordChanges lists records by id. Updated maps each to its changed fields.
type RecordChanges struct {
	Added   []string                     `json:"added,omitempty"`
	Removed []string                     `json:"removed,omitempty"`
	Updated map[string]map[string]Change `json:"updated,omitempty"`
}

// ActionChanges lists the tools that came and went.
type ActionChanges struct {
	Added   []string `json:"added,omitempty"`
	Removed []string `json:"removed,omitempty"`
}

// PageChanges holds where the page went and what it told the person.
type PageChanges struct {
	Route       *Change      `json:"route,omitempty"`
	Alerts      []string     `json:"alerts,omitempty"`
	FieldErrors []FieldError `json:"fieldErrors,omitempty"`
}

// A FieldError is the page's own complaint about a form field.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}
