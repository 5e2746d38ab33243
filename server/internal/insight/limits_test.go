package insight

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestTheActionsSeenLongestAgoAreForgotten(t *testing.T) {
	limittest.Keeps(t, "Console: Actions remembered of one app", func(n int) int {
		known := replay("oldest", strings.ReplaceAll(limittest.List(n-1, "action#"), ",", " "))
		if _, kept := known["oldest"]; kept != (len(known) == n) {
			t.Errorf("%d of %d are remembered, and of the oldest that is %v", len(known), n, kept)
		}
		return len(known)
	})
}
