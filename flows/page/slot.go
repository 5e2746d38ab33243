package page

import "strings"

// Fill returns the step with each {{slot}} replaced by the value of that name.
// It makes one pass, so a value that looks like a slot stays text. A slot that is
// a whole value keeps the value's type, and its key is left out if there is no value.
func (s Step) Fill(values map[string]any) Step {
	s.Action = fillText(s.Action, values)
	s.Desc = fillText(s.Desc, values)
	s.Args = fillObject(s.Args, values)
	return s
}

// Slots returns the names of the slots in the step's action and args.
func (s Step) Slots() []string {
	return appendSlots(appendSlots(nil, s.Action), s.Args)
}

func fill(value any, values map[string]any) any {
	switch v := value.(type) {
	case string:
		if before, name, after, found := cutSlot(v); found && before == "" && after == "" {
			return values[name]
		}
		return fillText(v, values)
	case []any:
		filled := make([]any, len(v))
		for i, item := range v {
			filled[i] = fill(item, values)
		}
		return filled
	case map[string]any:
		return fillObject(v, values)
	}
	return value
}

func fillObject(object, values map[string]any) map[string]any {
	filled := make(map[string]any, len(object))
	for key, value := range object {
		if result := fill(value, values); result != nil || value == nil {
			filled[key] = result
		}
	}
	return filled
}

func fillText(text string, values map[string]any) string {
	var filled strings.Builder
	for {
		before, name, after, found := cutSlot(text)
		filled.WriteString(before)
		if !found {
			return filled.String()
		}
		filled.WriteString(Text(values[name]))
		text = after
	}
}

func appendSlots(names []string, value any) []string {
	switch v := value.(type) {
	case string:
		for _, name, rest, found := cutSlot(v); found; _, name, rest, found = cutSlot(rest) {
			names = append(names, name)
		}
	case []any:
		for _, item := range v {
			names = appendSlots(names, item)
		}
	case map[string]any:
		for _, key := range SortedKeys(v) {
			names = appendSlots(names, v[key])
		}
	}
	return names
}

// cutSlot splits text around its first slot. Braces around anything but a name
// are ordinary text.
func cutSlot(text string) (before, name, after string, found bool) {
	for from := 0; ; {
		length := strings.Index(text[from:], "}}")
		if length < 0 {
			return text, "", "", false
		}
		end := from + length
		if open := strings.LastIndex(text[from:end], "{{"); open >= 0 {
			open += from
			if name := strings.TrimSpace(text[open+2 : end]); isName(name) {
				return text[:open], name, text[end+2:], true
			}
		}
		from = end + 2
	}
}
