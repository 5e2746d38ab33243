package console

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
)

func TestTheWholeSidebarShowsInALowWindow(t *testing.T) {
	t.Parallel()
	tab := browser.Open(t, server.Start(t, "--demo").SignInURL)
	tab.WaitText("Audit")
	for _, height := range []int64{900, 800, 720, 660, 600} {
		tab.Resize(1280, height)
		hidden := browser.Eval[[]string](tab, `[...document.querySelectorAll(".sidebar :is(nav a, button)")].filter((link) => {
			const { x, width, top, bottom } = link.getBoundingClientRect();
			return bottom - top < 24 || [top + 1, bottom - 1].some((y) => !link.contains(document.elementFromPoint(x + width / 2, y)));
		}).map((link) => link.ariaLabel ?? link.innerText)`)
		if len(hidden) > 0 {
			t.Errorf("at %d px these are cut off, or too low to hit: %q", height, hidden)
		}
	}
}
