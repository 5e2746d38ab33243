package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

func TestConsoleFollowsTheDemoWithoutReloading(t *testing.T) {
	s := server.Start(t, "--demo")
	console := browser.Open(t, s.SignInURL)
	press(t, console, "Receipts")
	console.WaitText("No receipts yet")
	console.WaitText(s.URL + "/stepwell.js")
	console.WaitText("Live")
	inspect(t, console, "empty")
	console.Run(`window.sameDocument = true`)

	desk := browser.Open(t, s.URL+"/demo/")
	desk.WaitUntil(`window.sw && document.querySelector("#lock")`)
	approved := func(call string) {
		desk.Run(`window.receipt = ` + call + `; 0`)
		desk.ClickElement(`document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=yes]")`)
		desk.Run(`receipt.then((r) => window.last = r)`)
	}
	approved(`sw.execute("update_order_note", { orderId: "SO-1002", note: "Leave it at the side door" })`)
	console.WaitText("4 of 4")
	desk.Click("#lock")
	approved(`sw.execute("update_order_note", { orderId: "SO-1003", note: "Call before delivery" })`)
	console.WaitText("3 of 4")
	failed := browser.Eval[string](desk, `last.id`)
	desk.Click("#lock")
	approved(`sw.resume(last.error.resume.runId)`)
	console.WaitText("resumed")
	if !browser.Eval[bool](console, `window.sameDocument === true`) {
		t.Error("the console reloaded")
	}
	inspect(t, console, "receipts")

	console.ClickElement(`document.getElementById("receipt-` + failed + `")`)
	console.WaitText("3 of 4 completed")
	console.WaitText("ACTION_UNAVAILABLE")
	inspect(t, console, "receipt-failed")
	console.Navigate(s.URL + "/receipts/" + s.Get("/api/receipts").Field("value.0.id").String())
	console.WaitUntil(`[...document.querySelectorAll("ins")].some((e) => e.textContent.includes("Call before"))`)
	inspect(t, console, "receipt")

	console.Navigate(s.URL + "/pages")
	console.WaitText("1 tab connected")
	inspect(t, console, "pages")
	console.ClickElement(`document.querySelector(".lead a")`)
	console.WaitText("update_order_note(note, orderId)")
	inspect(t, console, "page")
	desk.Close()
	console.WaitText("Not connected")
}

func TestConsoleSignsInWithATokenAndEndsWithIt(t *testing.T) {
	s := server.Start(t)
	viewer := s.Do(http.MethodPost, "/api/tokens", `{"role": "viewer", "name": "night shift"}`).Want(http.StatusCreated)
	console := browser.Open(t, s.URL+"/pages")
	console.Type("[name=token]", "a guess\r")
	console.WaitText("the token is not known")
	inspect(t, console, "signin")
	console.Type("[name=token]", viewer.Field("token").String()+"\r")
	console.WaitText("No page is connected")
	console.WaitText("night shift")
	console.WaitText("Live")

	s.Kill()
	console.WaitText("Reconnecting")
	s.Restart()
	s.PutApp("shop", tabtest.Origin)
	tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "tab")
	console.WaitText("1 tab connected")

	s.Do(http.MethodDelete, "/api/tokens/"+viewer.Field("id").String(), nil).Want(http.StatusNoContent)
	console.WaitText("Sign in to Stepwell")
}

func TestConsoleShowsMarkupAsText(t *testing.T) {
	const markup = `"><img id=injected src=x><b>`
	s := server.Start(t)
	s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", markup), markup, markup)
	tab.Send(wire.Message{Type: wire.Moved, Place: &wire.Place{URL: "javascript:" + markup, Title: markup}})
	values := map[string]any{markup: markup + strings.Repeat("long", 100)}
	step := page.StepReport{Index: 1, Action: markup, Desc: markup, Note: markup, Args: values, Status: markup}
	tab.Deliver(page.Receipt{
		ID: "r1", Action: markup, Args: values, Kind: markup, Via: markup, Notes: []string{markup}, Data: []byte(browser.Quote(markup)),
		Flow:    &page.FlowReport{Total: 1, Steps: []page.StepReport{step}},
		Error:   &page.Failure{Code: markup, Message: markup},
		Changed: page.Changes{State: map[string]page.Change{markup: {New: markup}}, Page: page.PageChanges{Alerts: []string{markup}}},
	})

	console := browser.Open(t, s.SignInURL)
	for _, list := range []string{"/receipts", "/pages"} {
		console.Resize(390, 900)
		console.Navigate(s.URL + list)
		for _, where := range []string{"the list", "its first item"} {
			console.WaitText(markup)
			if browser.Eval[bool](console, `!!document.querySelector("#injected, main b, a[href^=javascript]")`) {
				t.Errorf("%s, %s: text became markup", list, where)
			}
			if browser.Eval[bool](console, `document.documentElement.scrollWidth > innerWidth`) {
				t.Errorf("%s, %s: long text widens the page", list, where)
			}
			if where == "the list" {
				console.ClickElement(`document.querySelector(".lead a")`)
				console.WaitUntil(`document.querySelector(".crumb") && document.readyState === "complete"`)
			}
		}
	}
}

func TestConsoleSnippetsLeadToAFirstReceipt(t *testing.T) {
	s := server.Start(t)
	console := browser.Open(t, s.SignInURL)
	press(t, console, "Receipts")
	console.WaitUntil(`location.pathname === "/receipts" && document.readyState === "complete"`)
	snippets := browser.Eval[[]string](console, `[...document.querySelectorAll(".start pre")].map((e) => e.textContent)`)
	app := httptest.NewUnstartedServer(nil)
	defer app.Close()

	shell := exec.Command("sh", "-ec", strings.Replace(snippets[0], "localhost:3000", app.Listener.Addr().String(), 1)+"\n"+snippets[1])
	shell.Env = []string{"STEPWELL_DATA=" + s.Data, "PATH=" + filepath.Dir(server.Binary(t)) + ":" + os.Getenv("PATH")}
	out, err := shell.Output()
	token := gjson.GetBytes(out, "..1.token").String()
	if err != nil || token == "" {
		t.Fatalf("the commands, which need curl, gave %s: %v", out, err)
	}
	app.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<!doctype html><title>Shop</title>", strings.Replace(snippets[2], "PAGE_TOKEN", token, 1))
	})
	app.Start()
	visitor := browser.Open(t, app.URL)
	defer visitor.Close()
	console.WaitUntil(`document.querySelector("tbody tr")?.innerText.match(/Succeeded\s+read_title\s+shop\s+user-1/)`)
}
