package flows

import (
	"encoding/json"
	"strconv"
)

// SystemPrefix starts the name of every flow that Stepwell manages itself.
const SystemPrefix = "system-"

// Entry is a form through which people submit work to an agent or a flow.
type Entry struct {
	Title       string  `json:"title,omitempty" maxLength:"200"`
	Description string  `json:"description,omitempty" maxLength:"4000"`
	Binding     Target  `json:"binding" required:"true" doc:"The agent or flow that does the work."`
	Fields      []Field `json:"fields,omitempty" maxItems:"100" doc:"The form. Without fields it is one required text, prompt."`
}

// FieldType is the kind of value that a field of an entry takes.
type FieldType string

// The types of field.
const (
	FieldText    FieldType = "text"
	FieldNumber  FieldType = "number"
	FieldInteger FieldType = "integer"
	FieldBoolean FieldType = "boolean"
	FieldChoice  FieldType = "choice"
	FieldDate    FieldType = "date"
)

// Field is one input of an entry's form.
type Field struct {
	Name        string    `json:"name" required:"true" format:"identifier"`
	Type        FieldType `json:"type" variant:"true" required:"true" enum:"text,number,integer,boolean,choice,date"`
	Label       string    `json:"label,omitempty" maxLength:"200"`
	Description string    `json:"description,omitempty" maxLength:"4000"`
	Required    bool      `json:"required,omitempty"`
	Multiline   bool      `json:"multiline,omitempty" for:"text"`
	Options     []string  `json:"options,omitempty" for:"choice" required:"true" minItems:"1" maxItems:"1000"`
}

// Form is the entry's fields, or the one prompt of an entry that has none.
func (e *Entry) Form() []Field {
	if len(e.Fields) == 0 {
		return []Field{{Name: "prompt", Type: FieldText, Required: true, Multiline: true}}
	}
	return e.Fields
}

// InputSchema is the JSON Schema of a submission: the form's fields and no others.
func (e *Entry) InputSchema() json.RawMessage {
	properties, required := map[string]any{}, []string{}
	for _, f := range e.Form() {
		properties[f.Name] = f.schema()
		if f.Required {
			required = append(required, f.Name)
		}
	}
	return mustJSON(map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

func (f Field) schema() map[string]any {
	switch {
	case f.Type == FieldText && f.Required:
		return map[string]any{"type": "string", "minLength": 1}
	case f.Type == FieldText:
		return map[string]any{"type": "string"}
	case f.Type == FieldChoice:
		return map[string]any{"type": "string", "enum": f.Options}
	case f.Type == FieldDate:
		return map[string]any{"type": "string", "format": "date"}
	}
	return map[string]any{"type": f.Type}
}

// DirectFlow is the system-managed flow through which an entry runs the agent,
// and the version of it that is pinned to this generation.
func (a *Agent) DirectFlow() (flow Flow, version string) {
	return Flow{
		Name:        SystemPrefix + "direct-agent-" + a.Name,
		Description: a.Description,
		Definition:  Definition{Kind: KindDirect, Target: &Target{Kind: TargetAgent, ID: a.Name, Generation: a.Generation}},
	}, "1.0." + strconv.Itoa(a.Generation-1)
}
