package page

// A Tool is an action or flow as a model sees it. The row actions of one name
// are a single tool with a "record" argument.
type Tool struct {
	ID string `json:"id"`
	// Label is the id with the risk and size: "update_order_note (flow: 4 steps / write)".
	Label       string         `json:"label"`
	Desc        string         `json:"desc"`
	Kind        Risk           `json:"kind"`
	InputSchema map[string]any `json:"inputSchema"`
	// Available is whether it could run now, and Reason says why not. In a
	// [Catalogue] it says only that the tool is declared at present.
	Available bool   `json:"available"`
	Reason    string `json:"reason,omitempty"`
	Confirm   bool   `json:"confirm,omitempty"`
	// Internal tools are usable only as steps, and are never shown to a model.
	Internal bool   `json:"internal,omitempty"`
	Region   string `json:"region,omitempty"`
	// Rows counts the records that a row tool is declared for.
	Rows int      `json:"rows,omitempty"`
	Flow *Outline `json:"flow,omitempty"`
}

// An Outline tells a flow from an action.
type Outline struct {
	// Steps counts the flow's own steps.
	Steps int `json:"steps"`
	// Hosted is set for a flow that the server pushed.
	Hosted bool `json:"hosted,omitempty"`
	// Actions lists each step's action, slots unfilled. Only a [Catalogue] and a
	// description for developers have it.
	Actions []string `json:"actions,omitempty"`
	// Unmatched lists, for developers, the steps that name nothing declared at present.
	Unmatched []Unmatched `json:"unmatched,omitempty"`
}

// Unmatched is a step whose action is not declared at present.
type Unmatched struct {
	// Index starts at 1.
	Index  int    `json:"index"`
	Action string `json:"action"`
	// Seen is set when the document has declared it before, so it will likely come back.
	Seen    bool     `json:"seen,omitempty"`
	Nearest []string `json:"nearest,omitempty"`
}

// A Catalogue is what a tab tells the server that it can do. It lists every tool
// that the document has declared so far, internal ones too, because many exist
// only while a dialog or an editor is open. It holds no live options.
type Catalogue struct {
	Tools []Tool `json:"tools"`
	// Checks names the checks that a hosted flow's expect may use.
	Checks []string `json:"checks,omitempty"`
}

// Offers reports whether the tab can be asked to run the action now.
func (c Catalogue) Offers(action string) bool {
	name, _ := SplitID(action)
	for _, tool := range c.Tools {
		if tool.ID == name {
			return tool.Available && !tool.Internal
		}
	}
	return false
}

// A Query narrows a [Description].
type Query struct {
	Region string `json:"region,omitempty"`
	// Search keeps the records that hold every word of it, in any case.
	Search string `json:"search,omitempty"`
	// Cursor is the Next of the description before.
	Cursor string `json:"cursor,omitempty"`
	// Budget bounds the records and the state, in bytes of JSON (16,000 when 0).
	Budget int `json:"budget,omitempty"`
	// Developer adds internal tools, each flow's step actions and the page's
	// declaration problems. The page ignores it from the server.
	Developer bool `json:"developer,omitempty"`
}

// A Description is the page as a model may read it, at one moment. All its text
// comes from the page and is untrusted.
type Description struct {
	Route   string         `json:"route"`
	Title   string         `json:"title"`
	Actions []Tool         `json:"actions"`
	Regions []Region       `json:"regions,omitempty"`
	State   map[string]any `json:"state"`
	Records []Record       `json:"records"`
	// TotalRecords counts the records that match the query, on all pages.
	TotalRecords int `json:"totalRecords"`
	// Next is the cursor of the following page of records, if there is one.
	Next     string    `json:"next,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
}

// A Record is one business object that the page shows.
type Record struct {
	ID     string         `json:"id"`
	Label  string         `json:"label,omitempty"`
	Region string         `json:"region,omitempty"`
	Fields map[string]any `json:"fields,omitempty"`
}

// A Region is a part of the page that scopes actions and records.
type Region struct {
	ID       string    `json:"id"`
	Label    string    `json:"label,omitempty"`
	Coverage *Coverage `json:"coverage,omitempty"`
}

// Coverage tells a model that it sees only part of a list.
type Coverage struct {
	Shown  int    `json:"shown"`
	Total  int    `json:"total"`
	Filter string `json:"filter,omitempty"`
}
