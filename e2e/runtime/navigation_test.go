package runtime

import "testing"

func TestARoutersNavigationCountsAlsoWhereThePageIsAlready(t *testing.T) {
	for _, router := range []struct{ control, onClick string }{
		{`<a id="next" href="/next">Next</a>`, `if (location.href !== next.href) history.pushState(null, "", next.href)`},
		{`<button id="next">Next</button>`, `history.pushState(null, "", "/next")`},
	} {
		tab := openPage(t, router.control, `
			next.onclick = (event) => { event.preventDefault(); `+router.onClick+` };
			sw.action({ id: "next", element: () => next, timeout: 300 });
			sw.flow({ id: "go", steps: [{ action: "next", navigates: true }] });`)
		call(t, tab, `sw.execute("go")`, "ok 1/1")
		expect(t, tab, `last.changed.page.route.new`, "/next")
		call(t, tab, `sw.execute("go")`, "ok 1/1")

		tab.Run(`next.removeAttribute("href"); next.onclick = () => history.replaceState({ scrolled: 1 }, "")`)
		call(t, tab, `sw.execute("go")`, "STEP_FAILED/NOT_SETTLED unknown 0/1")
	}
}

// A download begins like a page load, and the page stays.
func TestAPageLoadThatNeverCameConcernsOnlyItsOwnStep(t *testing.T) {
	tab := openPage(t, "", `
		sw.action({ id: "download", run: () => void dispatchEvent(new Event("beforeunload")) });
		sw.action({ id: "next", timeout: 300, run: () => history.pushState(null, "", "/next") });
		sw.flow({ id: "go", steps: [{ action: "download" }, { action: "next", navigates: true }] });`)
	call(t, tab, `sw.execute("go")`, "ok 2/2")
}
