package draft

import (
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
)

func TestRecordedValuesBecomeParams(t *testing.T) {
	recording := Record([]page.Receipt{
		{Action: "find", Args: map[string]any{"text": "SO-1"}},
		{Action: "open@SO-1"},
		{Action: "pay", Args: map[string]any{"amount": 2.0, "count": 2.0, "pin": "[secret]", "text": page.Clip("a long note", 4)}},
	})
	definition, problems := recording.Definition("shop", []string{"order", "amount", "", "pin", "note"})
	want := `{"flowKind":"page","app":"shop","params":[{"name":"order"},{"name":"amount","type":"number"},{"name":"pin","secret":true},{"name":"note"}],` +
		`"steps":[{"action":"find","args":{"text":"{{order}}"}},{"action":"open@{{order}}"},` +
		`{"action":"pay","args":{"amount":"{{amount}}","count":2,"pin":"{{pin}}","text":"{{note}}"}}]}`
	if got := encode(definition); got != want || problems != nil || definition.Validate() != nil {
		t.Errorf("got %s, %v, %v", got, problems, definition.Validate())
	}

	// What the receipt holds only in part must never be replayed as it stands.
	_, problems = recording.Definition("shop", []string{"x", "x", "", "", ""})
	if len(problems) != 3 || problems[0].Path != "params[1]" || problems[1].Path != "params[3]" || problems[2].Path != "params[4]" {
		t.Errorf("the problems are %v", problems)
	}
}
