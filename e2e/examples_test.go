package e2e

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestThePageExamplesChangeTheDemoFromTheCommandLine(t *testing.T) {
	s := server.Start(t, "--demo")
	tab := browser.Open(t, s.URL+"/demo/?save=0")
	apitest.Eventually(t, "the tab is connected", func() bool { return s.Get("/api/pages").Field("value.#").Int() == 1 })
	run := func(flow, input, typed string, approve bool) (string, error) {
		var output bytes.Buffer
		cmd := s.Command("run", flow, "--app", "demo", "--user", "demo-user", "--interactive", "--input", input)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(typed), &output, &output
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer cmd.Process.Kill() //nolint:errcheck // it has ended, unless the test failed
		if approve {
			tab.ClickElement(dialogYes)
		}
		err := cmd.Wait()
		return output.String(), err
	}

	const change = `{"orderId": "SO-1002", "note": "Leave at reception"}`
	if output, err := run("confirm-note", change, "no\n", false); err == nil || !strings.Contains(output, "DECLINED") || s.Get("/api/receipts?app=demo").Field("value.#").Int() != 0 {
		t.Fatalf("a no did not stop the run: %v\n%s", err, output)
	}
	if output, err := run("confirm-note", change, "yes\n", true); err != nil || !strings.Contains(output, `Change the note of SO-1002 to "Leave at reception"?`) {
		t.Fatalf("%v\n%s", err, output)
	}
	tab.WaitUntil(`document.querySelector("#SO-1002 .note").textContent === "Leave at reception"`)

	if output, err := run("hold_order", `{"orderId": "SO-1003", "reason": "address unclear"}`, "", true); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	tab.WaitUntil(`document.querySelector("#SO-1003 .note").textContent === "On hold: address unclear"`)
}
