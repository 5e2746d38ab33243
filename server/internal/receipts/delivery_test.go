package receipts

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stepwell-run/stepwell/flows/wire"
)

func TestOnlyAFrameThatDecodesToTheSameReceiptIsUsual(t *testing.T) {
	for frame, want := range map[string]bool{
		`{"type":"receipt","id":"a","receipt":{"id":"a","ok":true,"callId":"c"}}`:  true,
		`{"type":"receipt","id":"a","receipt":{"id":"a"},"unattributed":true}`:     false,
		`{"type":"receipt","id":"a","unattributed":true,"receipt":{"id":"a"}}`:     false,
		`{"type":"receipt","id":"a","receipt":{"id":"a"},"receipt":{"id":"b"}}`:    false,
		`{"type":"receipt","id":"a","receipt":{"id":"a"}`:                          false,
		`{"type":"receipt","id":"a","receipt":{"id":"a"} `:                         false,
		`{"type":"receipt","id":"a","receipt":{"id":"a","args":{"number":1e999}}}`: false,
		`{"type":"result","id":"a","receipt":{"id":"a"}}`:                          false,
	} {
		got, usual := ParseUsual([]byte(frame))
		if usual != want {
			t.Errorf("%s: usual is %t", frame, usual)
		} else if usual {
			var m wire.Message
			_ = json.Unmarshal([]byte(frame), &m) // or Parse fails
			if decoded, err := Parse(m); err != nil || !reflect.DeepEqual(got, decoded) {
				t.Errorf("%s gave %+v, and decoded gives %+v, %v", frame, got, decoded, err)
			}
		}
	}
}
