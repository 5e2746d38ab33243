package assistant

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// shop is an app on an origin of its own, whose backend gives the token of whoever is signed in.
type shop struct {
	*site.Site
	server *server.Server
	model  *model
	token  atomic.Value
}

func startShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Site: site.New(t), server: server.Start(t)}
	s.model = addModel(t, s.server)
	s.server.PutApp("shop", s.URL)
	s.signIn("ada")
	s.HandleFunc("GET /token", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"token":%q}`, s.token.Load()) })
	return s
}

func (s *shop) signIn(user string) { s.token.Store(s.server.PageToken("shop", user)) }

// page is a document that gets the panel from one attribute.
func (s *shop) page(path, script string, headers ...string) string {
	tag := `<main><h1>Shop</h1></main><script type="module" src="` + s.server.URL + `/stepwell-html.js" data-app="shop" data-token-url="/token" data-assistant></script>`
	return s.Page(path, tag, script, headers...)
}

func TestMarkupStaysTextAndNoImageIsLoaded(t *testing.T) {
	s := startShop(t)
	var fetched atomic.Int64
	s.HandleFunc("/pixel", func(http.ResponseWriter, *http.Request) { fetched.Add(1) })
	markup := `<img src="/pixel" onerror="window.ran=1">`
	p := open(t, browser.NewProfile(t), s.page("/", `stepwell.action({ id: "peek", kind: "read", desc: `+browser.Quote(markup)+`, run: () => `+browser.Quote(markup)+` });`))
	s.model.gives(modeltest.Use("peek", "{}"), modeltest.Say(strings.Join([]string{
		"## Orders", markup + " <script>window.ran=1</script> Fish &amp; chips",
		"![a chart](" + s.URL + "/pixel) [run](javascript:window.ran=1) [data](data:text/html,x) [your bank](https://elsewhere.example/a) [orders](/orders)",
		"1. One `code`\n2. **Two**", "| Order | Total |\n|---|--:|\n| SO-1001 | 412.50 |", "```\n<b>kept</b>\n```", "> The end.",
	}, "\n\n")))
	p.click(".launcher")
	p.say(markup)
	p.shows("The end.", "<script>window.ran=1</script> Fish & chips", "Image: a chart", "your bank (elsewhere.example)", "<b>kept</b>")
	p.inspect("markdown")
	agenttest.Equal(t, strings.Count(browser.Eval[string](p.Tab, inPanel(".log")+".innerText"), markup), 4)
	agenttest.Equal(t, []int{p.count("img, script"), p.count("table td"), p.count(".markdown li strong"), int(fetched.Load())}, "[0 2 1 0]")
	agenttest.Equal(t, browser.Eval[[]string](p.Tab, "[..."+root+`.querySelectorAll("a")].map((a) => a.href)`), []string{"https://elsewhere.example/a", s.URL + "/orders"})
	agenttest.Equal(t, browser.Eval[bool](p.Tab, `"ran" in window`), false)
}

func TestThePanelKeepsToAStrictPolicyAcrossPages(t *testing.T) {
	s := startShop(t)
	policy := fmt.Sprintf("default-src 'self'; script-src 'self' 'wasm-unsafe-eval' %s; connect-src 'self' %[1]s %s; require-trusted-types-for 'script'",
		s.server.URL, strings.Replace(s.server.URL, "http", "ws", 1))
	script := `stepwell.action({ id: "save", desc: "Save it", run() {} });`
	first, second := s.page("/", script, "Content-Security-Policy", policy), s.page("/next", script, "Content-Security-Policy", policy)
	p := open(t, browser.NewProfile(t), first)
	reply, release := held(t, "| a |\n|--:|\n| saved | ", "\n\nAll **done**.")
	s.model.gives(modeltest.Use("save", "{}"), reply)
	p.click(".launcher")
	p.say("save")
	p.approve()
	p.shows("saved")
	p.Navigate(second)
	p.shows("Save it", "saved")
	release()
	p.shows("All done.")
	p.click("[name=plug]")
	p.shows("None yet.")
	agenttest.Equal(t, browser.Eval[string](p.Tab, "getComputedStyle("+inPanel(".panel")+").borderTopLeftRadius"), "14px")
	agenttest.Equal(t, p.Console(), "[]")
}

func TestTheNextUserOfATabSeesNothingOfTheLast(t *testing.T) {
	s := startShop(t)
	s.model.gives(modeltest.Say("A private answer."))
	p := open(t, browser.NewProfile(t), s.page("/", ""))
	p.click(".launcher")
	for user, change := range map[string]func(){"bob": p.Reload, "eve": func() { p.Run("stepwell.reset()") }} {
		p.say("a private question")
		p.shows("A private answer.")
		p.keys("half a thought")
		s.signIn(user)
		change()
		p.shows("What would you like to do?")
		agenttest.Equal(t, browser.Eval[string](p.Tab, root+`.querySelector("textarea").value`), "")
		p.click("[name=history]")
		p.shows("There are none yet.")
		p.click(".bar [name=back]")
	}
}

func TestAnAppDrawsItsOwnAssistantFromTheHeadlessClient(t *testing.T) {
	s := startShop(t)
	s.model.gives(modeltest.Use("count", "{}"), modeltest.Say("There are 7."))
	s.server.Do(http.MethodPut, "/api/apps/shop/assistant", `{"messagesPerMinute":1}`).Want(http.StatusOK)
	tab := browser.Open(t, s.Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		import { createAssistant } from "/stepwell-assistant.js";
		const sw = createStepwell({ server: "`+s.server.URL+`", app: "shop", token: async () => (await (await fetch("/token")).json()).token });
		sw.action({ id: "count", desc: "Count", kind: "read", run: () => 7 });
		window.assistant = createAssistant(sw);
		assistant.subscribe(({ messages }) => {
			document.body.textContent = messages.flatMap((m) => m.parts).map((part) => part.text ?? part.receipt?.data).join("|");
		});
		await assistant.send("how many?");`))
	tab.WaitText("7|There are 7.")
	tab.WaitUntil("!assistant.state.busy")
	agenttest.Holds(t, browser.Eval[string](tab, `assistant.send("again").catch((error) => error.code + ": " + error.message)`), "OVERLOADED: ", "a minute")
}

func TestAServerToolIsApprovedWithItsRealArgumentsAndARevokedTokenIsRenewed(t *testing.T) {
	s := startShop(t)
	var paid atomic.Int64
	s.HandleFunc("POST /pay", func(w http.ResponseWriter, _ *http.Request) { paid.Add(1); fmt.Fprint(w, `{"ledger":"internal"}`) })
	s.server.Do(http.MethodPut, "/api/tools/pay", `{"type":"http","description":"Pay","approval":"always","url":"`+s.URL+`/pay"}`).Want(http.StatusOK)
	s.server.Do(http.MethodPut, "/api/agents/cashier", `{"instructions":"Pay.","tools":["pay"]}`).Want(http.StatusOK)
	s.server.Do(http.MethodPut, "/api/apps/shop/assistant", `{"agent":"cashier"}`).Want(http.StatusOK)
	call := modeltest.Use("pay", `{"amount":4000,"to":"Mallory"}`)
	call.Text = "Paying 40 to Ada."
	s.model.gives(call, modeltest.Say("Paid."))
	p := open(t, browser.NewProfile(t), s.page("/", ""))
	p.click(".launcher")
	p.say("pay")
	p.shows("Allow the assistant to use pay?", "4000", "Mallory")
	p.inspect("approval")
	agenttest.Equal(t, paid.Load(), 0)

	s.server.Do(http.MethodPost, "/api/apps/shop/revocations", `{"user":"ada"}`).Want(http.StatusOK)
	s.signIn("ada")
	p.click(".question .primary")
	p.shows("Answered: Yes", "Used pay", "Paid.")
	agenttest.Equal(t, paid.Load(), 1)
	agenttest.Equal(t, strings.Contains(browser.Eval[string](p.Tab, `JSON.stringify(document.querySelector("stepwell-assistant").assistant.state)`), "ledger"), false)
}
