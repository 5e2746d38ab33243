package expr

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestLongAndDeepInputsPassWhole(t *testing.T) {
	for _, input := range []string{"[" + strings.Repeat("0,", 200_000) + "0]", strings.Repeat(`{"a":[`, 30) + strings.Repeat("]}", 30)} {
		decoded, err := Decode([]byte(input))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Value(json.RawMessage(`"${input}"`), Vars{"input": decoded}); string(got) != input {
			t.Errorf("%.20s… gave %.20s…, %v", input, got, err)
		}
	}
}
