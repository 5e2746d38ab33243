package runs

import (
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/stepwell-run/stepwell/flows/exact"
)

// encode gives a value's stored form.
func encode(value any) (json.RawMessage, error) {
	encoded, err := compact(value)
	if len(encoded) > MaxValueBytes {
		return nil, Fail(CodeLimitExceeded, "a value of %d bytes is over the limit of %d MiB", len(encoded), MaxValueBytes>>20)
	}
	return encoded, err
}

// compact escapes nothing for HTML, or markup would take six times its size.
func compact(value any) (json.RawMessage, error) {
	raw, isRaw := value.(json.RawMessage)
	if isRaw && len(raw) == 0 {
		return json.RawMessage("null"), nil
	} else if text := jsontext.Value(slices.Clone(raw)); isRaw && text.Compact() == nil { // several times faster than Encode
		return json.RawMessage(text), nil
	}
	return exact.Encode(value)
}

// decode is the reverse of encode. Results pass through it the first time too,
// so that a replay sees exactly what the first execution saw.
func decode[T any](encoded json.RawMessage, failure error) (value T, err error) {
	if failure != nil {
		return value, failure
	}
	if raw, ok := any(&value).(*json.RawMessage); ok {
		*raw = encoded
		return value, nil
	}
	err = json.Unmarshal(encoded, &value)
	return value, err
}

// mustEncode is for the engine's own types, which always have a JSON form.
func mustEncode(value any) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
