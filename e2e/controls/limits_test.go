package controls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestLimitsOfWhatIsReadFromThePage(t *testing.T) {
	t.Parallel()
	f := open(t, `<div id="wrapper"></div><div id="told"></div>`, `
		declare("wrapper", { primitive: "type" });
		sw.action({ id: "tell", desc: "Tell", params: [{ name: "html" }], run({ html }) { $("#told").innerHTML = html; } });`)
	limittest.Refuses(t, "Page: Elements searched for the control inside a wrapper", "", func(n int) error {
		f.Run(fmt.Sprintf(`$("#wrapper").innerHTML = "<i></i>".repeat(%d) + "<input>"`, n-1))
		receipt := f.execute("wrapper", `text: "typed"`)
		return limittest.ErrorIf(!receipt.OK || browser.Eval[string](f.Tab, `$("#wrapper input").value`) != "typed", browser.Quote(receipt.Error))
	})
	for _, html := range []string{`<p role="alert">Alert #</p>`, `<input name="field#" aria-invalid="true">`} {
		limittest.Keeps(t, "Receipts: Alerts, and field errors, that are counted", func(n int) int {
			changed := f.succeeds("tell", "html: "+browser.Quote(limittest.List(n, html))).Changed
			return len(changed.Page.Alerts) + len(changed.Page.FieldErrors) + changed.Omitted
		})
	}
	for _, declaration := range []string{`sw.state("big", () => value)`, `sw.record({ id: "big", fields: () => value })`} {
		limittest.Refuses(t, "Page: One state value, or one record's fields", "longer than 1048576 characters", func(n int) error {
			f.Run(fmt.Sprintf(`window.value = { a: "é".repeat(%d) }; window.declared?.dispose(); window.declared = %s; 0`, n-len(`{"a":""}`), declaration))
			described := browser.Quote(f.describe(""))
			return limittest.ErrorIf(!strings.Contains(described, "ééé"), described)
		})
	}
}

func TestOnlyShortTextIsTypedKeyByKeyForAMask(t *testing.T) {
	t.Parallel()
	f := open(t, `<input id="code">`, `
		declare("code");
		$("#code").oninput = ({ target, data }) => { if (data?.length > 1) target.value = data[0]; };`)
	limittest.Refuses(t, "Page: Text that is typed again key by key for a mask", "did not keep the value", func(n int) error {
		receipt := f.execute("code", "text: "+browser.Quote(strings.Repeat("7", n)))
		return limittest.ErrorIf(!receipt.OK, browser.Quote(receipt.Error))
	})
}
