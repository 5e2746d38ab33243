package manual

import (
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func dialogButton(name string) string {
	return `document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("dialog[open] [name=` + name + `]")`
}

func inPanel(selector string) string {
	return `[...document.querySelector("stepwell-assistant").shadowRoot.querySelectorAll(` + browser.Quote(selector) + `)].findLast((e) => e.checkVisibility())`
}

// chat sends a message from the panel, gives the approval's answer, and waits for the reply.
func (r *reader) chat(tab *browser.Tab, message, answer, reply string) {
	r.Helper()
	tab.WaitUntil(inPanel("[name=send]"))
	tab.ClickElement(inPanel(".composer textarea"))
	_, err := chromedp.Run(tab.Context, chromedp.KeyEvent(message+kb.Enter))
	check(r, err)
	tab.ClickElement(dialogButton(answer))
	tab.WaitUntil(inPanel(".panel") + ".innerText.includes(" + browser.Quote(reply) + ")")
}

func followStart(r *reader) {
	_, port, _ := strings.Cut(freeAddr(r.T), ":")
	r.standIn("3000", port)
	withModel := r.take("STEPWELL_MODEL")
	_, stop := r.serve(r.take("stepwell serve"), "Sign in")
	r.save("shop.yaml")
	r.sh("stepwell apply", "app shop: created")
	r.save("server.mjs")
	r.save("index.html")
	r.serve(r.take("node server.mjs"), "Open http")
	r.run("stepwell doctor --origin http://localhost:"+port, "may connect as app shop")

	const saved = `document.querySelector("output").value`
	tab := browser.Open(r, "http://localhost:"+port)
	r.chat(tab, "Change the note", "no", "The note is not changed.")
	agenttest.Equal(r, browser.Eval[string](tab, saved), "")
	r.chat(tab, "Change the note", "yes", "The note is changed.")
	agenttest.Equal(r, browser.Eval[string](tab, saved), "Ring twice")
	r.holds(r.admin().Get("/api/receipts").Field("value.0.[user,action,ok,runId]").Raw, `["ada","update_note",true,"`)

	stop()
	provider := modeltest.Start(r, modeltest.InTurn(modeltest.Use("update_note", `{"text": "Side door"}`), modeltest.Say("It says Side door.")))
	r.export("OPENAI_BASE_URL=" + provider.URL + "/v1") // in place of the live provider
	r.serve(withModel, listening)
	tab.Reload()
	r.chat(tab, "Make it the side door", "yes", "It says Side door.")
	agenttest.Equal(r, browser.Eval[string](tab, saved), "Side door")
}
