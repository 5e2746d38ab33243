package jsonread_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/jsonread"
)

// FuzzDecode holds Decode to encoding/json, which later reads what was stored: whatever
// Decode accepts as a frame or a receipt must mean the same to both.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"type":"hello","protocol":1,"tab":"\u00e9\ud83d","place":{"url":"u","focused":true},"ids":["a"]}`, `null`,
		`{"type":"receipt","ID":"a","id":"b","receipt":{"ok":true},"catalogue":{"tools":[{"id":"a","inputSchema":{"n":[1e3]}}]}}`,
		`{"ok":false,"id":"r","callId":"c","at":1,"ms":0.5,"args":{"a":null},"data":[1],"flow":{"steps":[{"index":1,"settled":false}]},"error":{"code":"X"}}`,
		`{"args":{"a":[{"b":1e999}]}}`, `{"args":[]}`, `{"changed":{"state":{"s":{"old":-1e999}}}}`, `{"args":{"a":1,}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		agree[wire.Message](t, data)
		agree[page.Receipt](t, data)
	})
}

func agree[T any](t *testing.T, data []byte) {
	var got, want T
	err := jsonread.Decode(data, &got)
	if skimmed := jsonread.Skim(data, new(T)); (skimmed == nil) != (err == nil) {
		t.Fatalf("Skim gave %v, and Decode %v", skimmed, err)
	} else if err != nil {
		return
	}
	if err := json.Unmarshal(data, &want); err != nil {
		t.Fatalf("only encoding/json refuses it: %v", err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
