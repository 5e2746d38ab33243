package runtime

import (
	"encoding/json"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/firefox"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestTheOrderFlowReloadAndResumeInFirefox(t *testing.T) {
	s := server.Start(t, "--demo")
	tab := firefox.Open(t, s.URL+"/demo/?save=1000")
	until := func(expression string) {
		t.Helper()
		apitest.Eventually(t, expression, func() bool { return tab.Eval(`Boolean(` + expression + `)`).Bool() })
	}
	approve := func(call string) {
		t.Helper()
		until(`document.querySelector("#SO-1001")`)
		tab.Eval(`(window.pending = ` + call + `, 0)`)
		until(`document.querySelector("[data-stepwell-ui=dialog]")`)
		tab.Eval(`document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=yes]").click()`)
	}
	want := func(expression, wanted, note string) (r page.Receipt) {
		t.Helper()
		raw := tab.Eval(expression).Raw
		if err := json.Unmarshal([]byte(raw), &r); err != nil || gist(r) != wanted {
			t.Fatalf("want %s: %s", wanted, raw)
		}
		until(`document.querySelector("#SO-1002 .note").textContent === "` + note + `"`)
		return r
	}

	approve(`sw.execute("update_order_note", { orderId: "SO-1002", note: "first" })`)
	want(`pending`, "ok 4/4", "first")

	const second = `sw.execute("update_order_note", { orderId: "SO-1002", note: "second" }, { callId: "2" })`
	approve(second)
	until(`document.querySelector("#save")?.disabled`)
	tab.Reload()
	until(`window.sw`)
	interrupted := want(second, "STEP_FAILED/INTERRUPTED unknown 3/4 resumable", "first")

	approve(`sw.resume("` + interrupted.Error.Resume.RunID + `")`)
	want(`pending`, "ok 4/4", "second")
	apitest.Eventually(t, "the server has three receipts", func() bool { return s.Get("/api/receipts").Field("value.#").Int() == 3 })
}
