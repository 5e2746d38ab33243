package assistant

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func TestLimitsOfWhatThePanelShows(t *testing.T) {
	s, m, p := startChat(t)
	lab, person := &agenttest.Lab{Client: s.Client}, s.As(s.PageToken("demo", "demo-user"))
	lab.Put("/api/apps/demo/assistant", `{"messagesPerMinute":1000}`)
	reopen := func() {
		p.Reload()
		p.WaitUntil(inPanel("[name=send]"))
	}
	limittest.Refuses(t, "Panel: Text that is drawn as Markdown", "plain", func(n int) error {
		m.gives(modeltest.Say(limittest.Pad(n, fmt.Sprintf("**%d** …", n))))
		p.say("go")
		answer := inPanel(".markdown")
		p.WaitUntil(fmt.Sprintf(`%s.textContent.includes("%d") && %[1]s.textContent.endsWith("xxx")`, answer, n))
		return limittest.ErrorIf(browser.Eval[bool](p.Tab, "!"+answer+`.querySelector("strong")`), "it is plain")
	})

	m.gives(modeltest.Say("Yes"))
	conversations := 1
	limittest.Keeps(t, "Panel: Conversations listed", func(n int) int {
		for ; conversations < n; conversations++ {
			id := person.Do(http.MethodPost, fmt.Sprintf("/api/assistant/conversations/c%d/messages", conversations), `{"text":"Hello"}`).Want(http.StatusAccepted).Field("id").Str
			s.Get("/api/flowRuns/" + id + "?wait=60s")
		}
		reopen()
		p.click(`[aria-label="Earlier conversations"]`)
		p.WaitUntil(inPanel(".listing .entry"))
		return p.count(".listing .entry")
	})

	lab.Flow("ask", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"human","inputType":"confirmation","prompt":"Sure?"}]}`)
	questions := 0
	limittest.Keeps(t, "Panel: Open questions shown", func(n int) int {
		for ; questions < n; questions++ {
			s.Do(http.MethodPost, "/api/flows/ask/runs?wait=60s", `{"subject":{"app":"demo","user":"demo-user"}}`).Want(http.StatusOK)
		}
		reopen()
		p.shows("Sure?")
		return p.count(".question")
	})
}

func TestLimitsOfThePalette(t *testing.T) {
	t.Parallel()
	app := site.New(t)
	url := app.Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		import { createAssistant } from "/stepwell-assistant.js";
		window.sw = createStepwell({ assistant: true });
		window.headless = createAssistant(sw);
		for (let i = 0; i < location.search.slice(1); i++) sw.action({ id: "do" + i, desc: "Job " + (1000 + i), kind: "read", run() {} });`)
	limittest.Keeps(t, "Panel: Actions listed", func(n int) int {
		p := open(t, browser.NewProfile(t), fmt.Sprint(url, "?", n))
		p.click(".launcher")
		p.shows("Job 1000")
		listed := p.count(".tools li")
		for _, job := range []int{1009, 999 + n} { // the last by id, and the last that was declared
			p.Run(inPanel("[type=search]") + ".select()")
			p.keys(strconv.Itoa(job))
			p.WaitUntil(fmt.Sprintf(`%s.querySelector(".tools").innerText.match(/Job \d+/g).join() === "Job %d"`, root, job))
		}
		return listed
	})
	p := open(t, browser.NewProfile(t), url+"?100")
	limittest.Keeps(t, "Panel: Commands shown", func(n int) int {
		p.Reload()
		p.WaitUntil("window.headless")
		ran := browser.Eval[[]string](p.Tab, fmt.Sprintf(`(async () => {
			for (let i = 0; i < %d; i++) await headless.run("do" + i, {});
			return headless.state.commands.map(({ action }) => action);
		})()`, n))
		agenttest.Equal(t, ran[len(ran)-1], fmt.Sprint("do", n-1))
		return len(ran)
	})
}
