package page

// Schema projects params to the JSON Schema of a tool's input. Secret params
// are left out: no caller outside the page may know or give them.
func Schema(params []Param) map[string]any {
	properties, required := map[string]any{}, []string{}
	for _, p := range params {
		if p.Secret {
			continue
		}
		properties[p.Name] = p.schema()
		if !p.Optional {
			required = append(required, p.Name)
		}
	}
	return map[string]any{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (p Param) schema() map[string]any {
	schema := map[string]any{"type": string(p.Type.orString())}
	set := func(when bool, key string, value any) {
		if when {
			schema[key] = value
		}
	}
	values, length := schema, "Length"
	switch p.Type {
	case Array:
		values, length = map[string]any{}, "Items"
		schema["items"] = values
	case scalar, choice:
		schema["type"] = string(String)
	}
	if len(p.Options) > 0 {
		values["enum"] = p.Options
	}
	set(p.Label != "", "description", p.Label)
	set(p.Min != nil, "minimum", p.Min)
	set(p.Max != nil, "maximum", p.Max)
	set(p.MinLength > 0, "min"+length, p.MinLength)
	set(p.MaxLength != nil, "max"+length, p.MaxLength)
	set(p.Pattern != "", "pattern", p.Pattern)
	set(p.Format != "", "format", p.Format)
	return schema
}
