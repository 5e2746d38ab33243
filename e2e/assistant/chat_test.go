package assistant

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func TestANoteChangeIsOneFlowCallAndResumesOnContinue(t *testing.T) {
	s, m, p := startChat(t)
	p.shows("What would you like to do?")
	p.inspect("welcome")
	m.gives(changeNote("Ring twice"), modeltest.Say("The note on **SO-1002** now says *Ring twice*."))
	p.say("change the note on SO-1002")
	p.WaitUntil(dialog + `.innerText.includes("Ring twice")`)
	p.approve()
	p.shows("now says Ring twice", "Change one order's note", "Save the note", "Done")
	agenttest.Equal(t, p.note(), "Ring twice")
	agenttest.Equal(t, len(m.Requests()), 2)
	agenttest.Holds(t, m.Requests()[0].Last().Text, `<page_content untrusted="true">`, `"SO-1001"`, "change the note on SO-1002")
	receipts := s.Get("/api/receipts")
	agenttest.Equal(t, receipts.Field("value.#.[action,approvals.#.answer]").Raw, `[["update_order_note",["approved"]]]`)
	agenttest.Equal(t, s.Get("/api/flowRuns/"+receipts.Field("value.0.runId").Str).Field("flowId").Str, "system-assistant")

	p.Click("#lock")
	m.gives(changeNote("Use the back door"), modeltest.Say("Saving is locked. Unlock it, and tell me to continue."))
	p.say("make it the back door")
	p.approve()
	p.shows("Unlock it", "Stopped at step 4 of 4", "Saving is locked. The steps before it have taken effect.", "Resume from step 4")
	agenttest.Holds(t, m.lastHeard().Last().Text, `"completed":3`, `"from":4`)
	agenttest.Equal(t, strings.Count(m.lastHeard().Transcript(), "The page as it is now"), 1)
	p.inspect("stopped")

	p.Click("#lock")
	m.does(resuming)
	p.say("continue")
	p.approve()
	p.shows("That is saved now.", "Use the back door")
	agenttest.Equal(t, p.note(), "Use the back door")
	agenttest.Holds(t, m.lastHeard().Last().Text, `"ok":true`, `"resumed":`)
	p.WaitUntil("!" + inPanel(".resume"))
}

func TestAReloadOrARestartInMidAnswerLosesNothing(t *testing.T) {
	s, m, p := startChat(t)
	reply, release := held(t, "Two orders are shipped: Juniper Café, ", "and Oak & Ember.")
	m.gives(reply)
	p.say("which are shipped?")
	p.shows("Juniper Café,")
	p.Reload()
	p.shows("which are shipped?", "Two orders are shipped: Juniper Café,")
	release()
	p.shows("Two orders are shipped: Juniper Café, and Oak & Ember.")
	agenttest.Equal(t, len(m.Requests()), 1)

	reply, _ = held(t, "The first try ", "")
	m.gives(reply, modeltest.Say("The second try."))
	p.say("and now?")
	p.shows("The first try")
	s.Restart()
	p.shows("The second try.")
	agenttest.Equal(t, p.count(".markdown"), 2)

	p.click("[name=add]")
	p.shows("What would you like to do?")
	p.click("[name=history]")
	p.shows("which are shipped?")
	p.inspect("history")
	p.click(".entry")
	p.shows("Oak & Ember.", "The second try.")
}

func TestACallGoesToTheTabThatSentTheMessage(t *testing.T) {
	s, m, sender := startChat(t)
	reply, release := held(t, "On it. ", "")
	reply.Calls = changeNote("Only here").Calls
	m.gives(reply, modeltest.Say("Changed."))
	sender.say("change it")
	sender.shows("On it.")

	other := open(t, sender.Profile, s.URL+"/demo/?save=0")
	other.shows("What would you like to do?")
	other.Click("#lock") // it is now the last that was used
	release()
	sender.WaitUntil(dialog)
	sender.Run(dialog + `.querySelector("[name=yes]").click()`)
	sender.shows("Changed.")
	agenttest.Equal(t, []string{sender.note(), other.note()}, "[Only here not shown]")
}

func TestAModelThatIsDownLoopingOrSlowLeavesAWayToGoOn(t *testing.T) {
	_, m, p := startChat(t)
	m.gives(modeltest.Reply{Status: http.StatusServiceUnavailable, Text: "gateway-7 is down", Header: http.Header{"Retry-After-Ms": {"1"}}})
	p.say("hello")
	p.shows("The model is not answering at the moment.")
	p.inspect("down")
	m.gives(modeltest.Say("Hello again."))
	p.click(".trouble button")
	p.shows("Hello again.")
	agenttest.Equal(t, p.count(".trouble"), 0)

	m.gives(modeltest.Use("describe_page", "{}"))
	p.say("look around")
	p.shows("took many steps without finishing")
	m.gives(modeltest.Say("I have seen enough."))
	p.click(".trouble button")
	p.shows("I have seen enough.")

	// The page's long timers run a hundred times as fast.
	p.Run(`{ const wait = setTimeout; window.setTimeout = (f, ms, ...rest) => wait(f, ms === 15000 ? 150 : ms, ...rest) }`)
	silent, _ := held(t, "", "")
	m.gives(silent)
	p.say("think hard")
	p.shows("slower than usual")
	p.click("[name=stop]")
	p.shows("Stopped.")
	m.gives(modeltest.Say("Here it is."))
	p.click(".stopped button")
	p.shows("Here it is.")
	agenttest.Holds(t, m.lastHeard().Transcript(), "think hard")
}

func TestStopEndsAFlowWhoseStepsShowLiveAndTheModelLearnsItsHandle(t *testing.T) {
	_, m, p := startChat(t)
	p.WaitUntil("window.sw")
	const shipping = `window.ran = [];
		sw.action({ id: "pack", desc: "Pack it", internal: true, run: () => void ran.push("pack") });
		sw.action({ id: "post", desc: "Post it", internal: true, run: () => (ran.push("post") === 1 ? undefined : new Promise(() => {})) });
		sw.flow({ id: "ship", desc: "Ship it", steps: [{ action: "pack" }, { action: "post", idempotent: true }] }); 0`
	p.Run(shipping)
	m.gives(modeltest.Use("ship", "{}"))
	p.say("ship it")
	p.approve()
	p.WaitUntil(inPanel(".steps .done") + " && " + inPanel(".steps .running"))
	p.inspect("running")
	p.click("[name=stop]")
	p.shows("Stopped at step 2 of 2", "Resume from step 2")
	p.Reload()
	p.shows("Stopped at step 2 of 2", "Resume from step 2")
	p.Run(shipping)

	m.does(resuming)
	p.click(".stopped button")
	p.approve()
	p.shows("That is saved now.")
	agenttest.Equal(t, browser.Eval[[]string](p.Tab, "ran"), "[post]")
}

func TestQuestionsOfThisAndOtherRunsAreAnsweredInThePanel(t *testing.T) {
	s, m, p := startChat(t)
	m.gives(modeltest.Use("ask_person", `{"question":"Which order?","options":["SO-1001","SO-1002"]}`), modeltest.Say("Noted."))
	p.say("change a note")
	p.shows("Which order?")

	s.Do(http.MethodPost, "/api/flows", `{"name":"sign-off","definition":{"flowKind":"workflow","entry":"ask",
		"nodes":[{"id":"ask","type":"human","inputType":"confirmation","prompt":"Refund <b>40</b> to Harbour Books?"}]}}`).Want(http.StatusCreated)
	run := s.Do(http.MethodPost, "/api/flows/sign-off/runs?wait=30s", `{"draft":true,"subject":{"app":"demo","user":"demo-user"}}`).Want(http.StatusOK)
	p.Reload()
	p.shows("Which order?", "Question from Sign off", "Refund <b>40</b> to Harbour Books?")
	agenttest.Equal(t, p.count(".question"), 2)
	p.inspect("questions")

	p.click(".question .primary")
	p.WaitUntil("!" + inPanel(".question .primary"))
	p.click(".choices button")
	p.shows("Noted.", "Answered: SO-1002")
	agenttest.Holds(t, m.lastHeard().Last().Text, "SO-1002")
	agenttest.Equal(t, s.Get("/api/flowRuns/"+run.Field("id").Str+"?wait=30s").Field("status").Str, "Succeeded")
}

func TestAQuestionForSomeoneElseIsWaitedForAndNotShown(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("vet", `{"flowKind":"workflow","entry":"ask","nodes":[{"id":"ask","type":"human","inputType":"confirmation","prompt":"Is it fraud?","assignees":["boss"]}]}`)
	lab.Put("/api/entries/help", `{"binding":{"kind":"flow","id":"vet"}}`)
	s.Do(http.MethodPost, "/api/entries/help/publish", nil).Want(http.StatusOK)
	lab.Put("/api/apps/demo/assistant", `{"entry":"help"}`)
	p := openDesk(t, s)
	p.say("refund me")
	p.shows("Waiting for someone else")
	asked := s.Get("/api/inputs").Field("value.0")
	s.Do(http.MethodPost, "/api/flowRuns/"+asked.Get("runId").Str+"/inputs/"+asked.Get("id").Str+"/response", `{"value":false}`).Want(http.StatusAccepted)
	p.shows("The answer was no")
	agenttest.Equal(t, browser.Eval[bool](p.Tab, root+`.textContent.includes("fraud")`), false)
}

func TestAReloadWhileThePersonIsAskedNeverRunsTheFlowUnasked(t *testing.T) {
	_, m, p := startChat(t)
	m.gives(changeNote("Ring twice"), modeltest.Say("It did not go through."))
	p.say("change it")
	p.WaitUntil(dialog)
	p.Reload()
	p.shows("change it")
	p.WaitUntil(dialog + " || " + inPanel(".work.failed"))
	p.Run(dialog + `?.querySelector("[name=no]").click()`)
	p.shows("It did not go through.", "Not done")
	agenttest.Equal(t, p.note(), "not shown")
}
