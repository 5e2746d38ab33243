// Package assistant tests the in-page assistant in a real browser, against the real
// program and a local server that speaks OpenAI's wire format.
package assistant

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func TestMain(m *testing.M) {
	defer server.Cleanup()
	defer browser.Cleanup()
	m.Run()
}

// model is the default model of a server.
type model struct {
	*modeltest.Server
	answer atomic.Pointer[func(modeltest.Request) modeltest.Reply]
}

func addModel(t *testing.T, s *server.Server) *model {
	m := &model{}
	m.Server = modeltest.Start(t, func(req modeltest.Request) modeltest.Reply { return (*m.answer.Load())(req) })
	s.Do(http.MethodPut, "/api/models/default", map[string]any{"provider": "openai", "model": "m-1", "baseUrl": m.URL + "/v1"}).Want(http.StatusOK)
	return m
}

func (m *model) does(answer func(modeltest.Request) modeltest.Reply) { m.answer.Store(&answer) }

func (m *model) gives(replies ...modeltest.Reply) { m.does(modeltest.InTurn(replies...)) }

func (m *model) lastHeard() modeltest.Request { return m.Requests()[len(m.Requests())-1] }

// held is a reply that pauses between its two texts until it is released.
func held(t *testing.T, first, rest string) (_ modeltest.Reply, release func()) {
	hold := make(chan struct{})
	release = sync.OnceFunc(func() { close(hold) })
	t.Cleanup(release)
	return modeltest.Reply{Text: first, Hold: hold, Rest: rest}, release
}

func changeNote(note string) modeltest.Reply {
	return modeltest.Use("update_order_note", `{"orderId":"SO-1002","note":"`+note+`"}`)
}

// resuming resumes the newest handle that the model has been told of.
func resuming(req modeltest.Request) modeltest.Reply {
	handles := regexp.MustCompile(`"resume":\{("runId":"[^"]+")`).FindAllStringSubmatch(req.Transcript(), -1)
	if req.Last().Role == "tool" || handles == nil {
		return modeltest.Say("That is saved now.")
	}
	return modeltest.Use("resume_flow", "{"+handles[len(handles)-1][1]+"}")
}

// panel is a tab that has the assistant.
type panel struct {
	*browser.Tab
	t *testing.T
}

const root = `document.querySelector("stepwell-assistant").shadowRoot`

func inPanel(selector string) string {
	return "[..." + root + ".querySelectorAll(" + browser.Quote(selector) + ")].findLast((e) => e.checkVisibility())"
}

func open(t *testing.T, profile *browser.Profile, url string) panel {
	p := panel{profile.NewTab(), t}
	p.Resize(1440, 900)
	p.Navigate(url)
	return p
}

func openDesk(t *testing.T, s *server.Server) panel {
	return open(t, browser.NewProfile(t), s.URL+"/demo/?save=0")
}

// startChat opens the demo on a server that has a model.
func startChat(t *testing.T) (*server.Server, *model, panel) {
	t.Parallel()
	s := server.Start(t, "--demo")
	m := addModel(t, s)
	return s, m, openDesk(t, s)
}

func (p panel) click(selector string) {
	p.t.Helper()
	p.ClickElement(inPanel(selector))
}

func (p panel) keys(text string) {
	p.t.Helper()
	if _, err := chromedp.Run(p.Context, chromedp.KeyEvent(text)); err != nil {
		p.t.Fatal(err)
	}
}

func (p panel) say(text string) {
	p.t.Helper()
	p.WaitUntil(inPanel("[name=send]"))
	p.click(".composer textarea")
	p.keys(text + kb.Enter)
}

func (p panel) shows(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.WaitUntil(inPanel(".panel") + ".innerText.includes(" + browser.Quote(text) + ")")
	}
}

func (p panel) count(selector string) int {
	p.t.Helper()
	return browser.Eval[int](p.Tab, root+".querySelectorAll("+browser.Quote(selector)+").length")
}

const dialog = `document.querySelector("[data-stepwell-ui=dialog]")?.shadowRoot.querySelector("dialog[open]")`

func (p panel) approve() {
	p.t.Helper()
	p.ClickElement(dialog + `.querySelector("[name=yes]")`)
}

func (p panel) note() string {
	p.t.Helper()
	return browser.Eval[string](p.Tab, `document.querySelector("#SO-1002 .note")?.textContent ?? "not shown"`)
}

// inspect runs axe in both colour schemes. With STEPWELL_SCREENSHOTS it also saves
// pictures, on a desktop and on a phone.
func (p panel) inspect(name string) {
	p.t.Helper()
	folder := os.Getenv("STEPWELL_SCREENSHOTS")
	for _, scheme := range []string{"dark", "light"} {
		p.PreferScheme(scheme)
		p.CheckAccessibility()
		if folder != "" {
			p.Screenshot(filepath.Join(folder, "assistant-"+name+"-"+scheme+".png"))
			p.Resize(390, 844)
			p.Screenshot(filepath.Join(folder, "assistant-"+name+"-"+scheme+"-phone.png"))
			p.Resize(1440, 900)
		}
	}
}
