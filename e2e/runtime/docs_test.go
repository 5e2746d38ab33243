package runtime

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
)

func TestTheManualsFirstFlowRunsAsWritten(t *testing.T) {
	manual, err := os.ReadFile("../../docs/page-flows.md")
	if err != nil {
		t.Fatal(err)
	}
	html := regexp.MustCompile("(?s)```html title=\"index.html\"\n(.*?)```").FindSubmatch(manual)[1]
	web := site.New(t)
	web.File("/", "text/html", strings.ReplaceAll(string(html), "http://127.0.0.1:8420", server.Start(t).URL))
	tab := browser.Open(t, web.URL)
	tab.ClickElement(fmt.Sprintf(dialogButton, "yes"))
	tab.WaitUntil(`document.querySelector("output").value === "Ring twice"`)
}
