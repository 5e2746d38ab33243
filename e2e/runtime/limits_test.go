package runtime

import (
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestACallIDIsRememberedOnlySoLong(t *testing.T) {
	limittest.RefusesNear(t, "Page: Time for which a callId is remembered", "new call", func(seconds int) error {
		const pay = `sw.execute("pay", {}, { callId: "once" })`
		tab := openPage(t, "", `sw.action({ id: "pay", run() {} });`)
		first := call(t, tab, pay, "ok")
		beforeLoad(t, tab, fmt.Sprintf(`{ const { now } = Date; Date.now = () => now() + %d000; }`, seconds))
		tab.Reload()
		tab.WaitUntil(`window.sw?.ready`)
		return limittest.ErrorIf(call(t, tab, pay, "ok").ID != first.ID, "it is a new call")
	})
}
