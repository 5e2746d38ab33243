package controls

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/flows/page"
)

const approvalDialog = `document.querySelector("[data-stepwell-ui=dialog]")?.shadowRoot`

// openRefunds runs the example as its reader would.
func openRefunds(t *testing.T) fixture {
	program := filepath.Join(t.TempDir(), "refunds")
	if output, err := exec.Command("go", "build", "-o", program, "../../examples/refunds").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	server := exec.CommandContext(t.Context(), program, "-listen", "127.0.0.1:0")
	server.Dir, server.Stderr = "../..", os.Stderr
	output, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test has killed it
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{browser.Open(t, strings.TrimSpace(url)), t}
	f.WaitText("50,000 found")
	return f
}

// refund calls the flow and approves it. It returns the receipt, and the values that the dialog showed.
func (f fixture) refund(id string) (page.Receipt, []string) {
	f.t.Helper()
	f.Run(`void (window.call = sw.execute("refund_order", {orderId: "` + id + `", reason: "Damaged"}))`)
	f.WaitUntil(approvalDialog)
	shown := browser.Eval[[]string](f.Tab, "[..."+approvalDialog+`.querySelectorAll("dd")].map((dd) => dd.textContent)`)
	f.ClickElement(approvalDialog + `.querySelector("[name=yes]")`)
	return browser.Eval[page.Receipt](f.Tab, "call"), shown
}

func (f fixture) statusOnServer(id string) string {
	f.t.Helper()
	return browser.Eval[string](f.Tab, `fetch("/api/orders/`+id+`").then((r) => r.json()).then((order) => order.status)`)
}

func TestRefundOfAnOrderThatIsNotLoaded(t *testing.T) {
	t.Parallel()
	f := openRefunds(t)
	before := f.describe(`search: "SO-43217"`)
	same(t, "coverage", before.Regions[0].Coverage, &page.Coverage{Shown: 25, Total: 50_000})
	same(t, "loaded matches", before.TotalRecords, 0)

	receipt, shown := f.refund("SO-43217")
	if !receipt.OK {
		t.Fatal(receipt.Error.Message)
	}
	same(t, "the approval", shown, list{"Willow Cycles", "$712.29", "SO-43217", "Damaged"})
	same(t, "approvals", len(receipt.Approvals), 1)
	same(t, "the route", receipt.Changed.Page.Route, &page.Change{Old: "/", New: "/orders/SO-43217"})
	same(t, "alerts", receipt.Changed.Page.Alerts, list{"$712.29 is on its way back to Willow Cycles."})
	same(t, "the order", f.statusOnServer("SO-43217"), "refunded")
	same(t, "its neighbour", f.statusOnServer("SO-43218"), "paid")

	f.fails("refund_order", `orderId: "SO-43217", reason: "Damaged"`, page.InvalidParams, page.NoEffect, "already been refunded")
	f.fails("refund_order", `orderId: "SO-99999", reason: "Damaged"`, page.InvalidParams, page.NoEffect, "no order SO-99999")

	receipt, _ = f.refund("SO-43210")
	if receipt.OK || receipt.Error.Cause != page.ExpectationFailed || receipt.Error.Resume != nil {
		t.Fatalf("a refund that the server refuses gave %+v", receipt.Error)
	}
	same(t, "alerts", receipt.Changed.Page.Alerts, list{"A disputed order cannot be refunded."})

	next := 0
	repeat(f, 0, func() {
		next++
		id := fmt.Sprintf("SO-%05d", next*240+1)
		if receipt, _ := f.refund(id); !receipt.OK {
			t.Error(receipt.Error.Message)
		}
		same(t, id, f.statusOnServer(id), "refunded")
	})
}
