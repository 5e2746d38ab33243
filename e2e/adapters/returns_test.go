package adapters

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// startReturns runs the example against a server, and returns its URL.
func startReturns(t *testing.T, s *server.Server) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "returns")
	command(t, root, "", "go", "build", "-o", program, "./examples/returns")
	cmd := exec.Command(program, "-addr", "127.0.0.1:0")
	cmd.Env = []string{"STEPWELL_URL=" + s.URL, "STEPWELL_TOKEN=" + s.Token}
	url := start(t, cmd)
	s.PutApp("returns", url)
	return url
}

// start runs a web server until the test ends, and returns the first URL that it prints.
func start(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.StdoutPipe()
	if err == nil {
		cmd.Stderr = t.Output()
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			return "http://" + address
		}
	}
	t.Fatalf("%s ended without printing its URL", cmd)
	return ""
}

func TestFlowAcrossThreePagesGivesOneReceipt(t *testing.T) {
	s := server.Start(t)
	url := startReturns(t, s)
	receipts := func(count int64) apitest.Response {
		apitest.Eventually(t, "the receipt syncs", func() bool { return s.Get("/api/receipts?app=returns").Field("value.#").Int() >= count })
		list := s.Get("/api/receipts?app=returns")
		if list.Field("value.#").Int() != count {
			t.Fatalf("want %d receipts: %s", count, list.Body)
		}
		return list
	}

	tab := browser.Open(t, url)
	tab.ClickElement(overlay(".toggle"))
	tab.WaitUntil(overlay("details"))
	want(t, tab, overlay(".badge")+".textContent", `""`) // steps on later pages are no problem
	shoot(tab, "returns")
	runInOverlay(tab, "file_return", `{"orderId": "SO-2002", "reason": "Damaged", "comment": "Two <cups> broke"}`)
	tab.ClickElement(approval)
	tab.WaitText("Return RMA-001 is filed")
	tab.WaitText("Two <cups> broke")
	tab.WaitUntil(overlay(".panel") + `.innerText.includes("4 of 4 steps")`)
	const facts = "value.0.[ok,user,approvals.#,flow.steps.#.effect,changed.page.route.old,changed.page.route.new]"
	if got := receipts(1).Field(facts).Raw; got != `[true,"clerk",1,["dispatched","verified","verified","verified"],"/","/orders/SO-2002/filed"]` {
		t.Errorf("the receipt has %s", got)
	}
	wantNoComplaints(t, tab)
	tab.CheckAccessibility()
	shoot(tab, "returns-filed")

	console := browser.Open(t, s.SignInURL)
	console.Navigate(s.URL + "/receipts")
	console.Navigate(s.URL + "/receipts/" + receipts(1).Field("value.0.id").String())
	console.WaitText("start_return@SO-2002")
	console.WaitText("submit_return")

	// The app refuses this one on a page with the form's own address.
	tab.Navigate(url)
	approveCall(tab, "file_return", map[string]string{"orderId": "SO-2001", "reason": "Other", "comment": ""})
	failure := receipts(2).Field("value.0.error")
	if failure.Get("step").Int() != 4 || failure.Get("resume").Exists() || !strings.Contains(failure.Get("message").String(), "a comment is needed") {
		t.Errorf("the refusal is %s", failure.Raw)
	}
}
