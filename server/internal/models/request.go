package models

import (
	"encoding/json"
	"strings"
)

// object is a JSON object of a provider's wire format.
type object = map[string]any

// encodeBody lays a profile's options over body; an option that is null removes
// the field. The adapters hand the SDKs these bytes, not their typed parameters,
// which have no place for the fields of compatible servers.
func encodeBody(body object, options map[string]any) ([]byte, error) {
	for name, value := range options {
		base, isObject := body[name].(object)
		over, overIsObject := value.(object)
		switch {
		case value == nil:
			delete(body, name)
		case isObject && overIsObject:
			for key, inner := range over {
				base[key] = inner
			}
		default:
			body[name] = value
		}
	}
	return json.Marshal(body)
}

// objectArguments returns a call's arguments for sending back. Servers refuse a
// history whose arguments are not a JSON object, so those become an empty one.
func objectArguments(call Call) string {
	if strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
}

// closedSchema reports whether both providers can enforce schema as it is: an
// object, built from the plain keywords, in which every object requires all of
// its properties and allows no others.
func closedSchema(schema json.RawMessage) bool {
	var root object
	return json.Unmarshal(schema, &root) == nil && root["type"] == "object" && closed(root)
}

func closed(value any) bool {
	schema, ok := value.(object)
	if !ok || schema["type"] == nil {
		return false
	}
	for keyword := range schema {
		switch keyword {
		case "type", "title", "description", "enum", "items", "properties", "required", "additionalProperties":
		default:
			return false
		}
	}
	switch schema["type"] {
	case "string", "number", "integer", "boolean":
		return true
	case "array":
		return closed(schema["items"])
	}
	properties, _ := schema["properties"].(object)
	required, _ := schema["required"].([]any)
	for _, property := range properties {
		if !closed(property) {
			return false
		}
	}
	return schema["additionalProperties"] == false && len(required) == len(properties)
}
