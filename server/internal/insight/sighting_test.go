package insight

import "testing"

func TestOnlyTheReceiptsOwnFieldSaysThatAnActionWasNeverDeclared(t *testing.T) {
	const flow = `{"flow":{"steps":[{"action":"open","status":"done"},{"action":"inner","status":"failed","flow":{"steps":[{"action":"save@7","status":"failed"}]}}]},"error":`
	for failure, want := range map[string]string{
		`{"cause":"ACTION_NOT_FOUND","undeclared":true,"message":"any wording"}`:                         "save",
		`{"cause":"ACTION_NOT_FOUND","message":"the page shows no row \"the page declares no action\""}`: "",
	} {
		if got := undeclaredAction([]byte(flow + failure + "}")); got != want {
			t.Errorf("%s gave %q, want %q", failure, got, want)
		}
	}
}
