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

func TestAResumeIsStaleIfThePersonWentBackWhileItsStepWaited(t *testing.T) {
	tab := openPage(t, "", `
		sw.action({ id: "open", run: () => history.pushState(null, "", "/orders/2") });
		sw.action({ id: "remove", run() {}, available() {
			if (location.pathname === "/") return "it is locked";
			window.left ??= history.back() ?? true;
			return false;
		} });
		sw.flow({ id: "f", steps: [{ action: "open" }, { action: "remove", timeout: 30000 }] });`)
	call(t, tab, `sw.execute("f")`, "STEP_FAILED/ACTION_UNAVAILABLE none 1/2 resumable")
	call(t, tab, `sw.resume(last.error.resume.runId)`, "RESUME_STALE none 1/2", "was at /orders/2")
}
