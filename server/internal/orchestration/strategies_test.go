package orchestration_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

var (
	say, use     = modeltest.Say, modeltest.Use
	equal, holds = agenttest.Equal, agenttest.Holds
	team         = agenttest.Team
)

const (
	ending = "output.[stopReason,finalOutput]"
	order  = "output.participants.#.turns.#.index"
)

func newLab(t *testing.T, provider string) *agenttest.Lab {
	return agenttest.New(nodetest.Start(t).Client, provider)
}

func TestSequentialSharesTheHistory(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Flow("look", `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"transform","value":"private"}]}`)
		lab.Agent("a", `"tools":["flow:look"]`, use("look", "{}"), say("A1"))
		lab.Agent("b", `"tools":["flow:look"]`, use("ask_person", `{"question":"Tone?"}`), say("B1"))
		lab.Agent("c", `"outputSchema":{"type":"object"}`, modeltest.Reply{Text: `{"c":1}`, NoUsage: true})
		lab.Flow("line", team(`"strategy":"sequential"`, "a", "b", "c"))
		const usage = `{"inputTokens":20,"outputTokens":10,"totalTokens":30}`
		lab.Run("line", "Task").Answer("warm").Has(ending, `["completed",{"c":1}]`).
			Has("output.[strategy,usage.totalTokens]", `["sequential",60]`).
			Has("output.participants.0", `{"participantId":"a","turns":[{"index":1,"output":"A1","tools":["flow:look"],"usage":`+usage+`}],"output":"A1",`+
				`"agentId":"a","agentGeneration":1,"provider":"`+provider+`","model":"m-1","tools":["flow:look"],"usage":`+usage+`}`).
			Has("output.participants.#.tools", `[["flow:look"],["ask"],[]]`).Has("output.participants.2.usage", "null")
		equal(t, lab.Sent("c")[0].Transcript(), "user: Task\nuser: [a] A1\nuser: [b, to the person] Tone?\n[the person] warm\n[b] B1\n")

		lab.Flow("relay", team(`"strategy":"sequential","includeFullHistory":false`, "a", "b", "c"))
		lab.Run("relay", "Task").Has(order, "[[1],[2],[3]]")
		equal(t, lab.Sent("a")[2].Transcript()+lab.Sent("c")[1].Transcript(), "user: Task\nuser: [b] B1\n")
	})
}

func TestConcurrentRunsAtOnceAndApart(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		var arrived sync.WaitGroup
		arrived.Add(3)
		for _, name := range []string{"a", "b", "c"} {
			lab.Agent(name, "")
			lab.Answers(name, func(modeltest.Request) modeltest.Reply {
				arrived.Done()
				arrived.Wait()
				return say(strings.ToUpper(name))
			})
		}
		lab.Flow("all", team(`"strategy":"concurrent"`, "c", "a", "b"))
		lab.Run("all", "Task").Has(ending, `["completed",["C","A","B"]]`).Has("output.participants.#.turns.#", "[1,1,1]")
		for _, sent := range lab.Provider.Requests() {
			equal(t, sent.Transcript(), "user: Task\n")
		}

		refused := modeltest.Reply{Status: 400, Text: "too long"}
		lab.Agent("a", "", say("A"))
		lab.Agent("b", "", refused)
		lab.Agent("c", "", refused)
		lab.Agent("sum", "", say("Only A"))
		lab.Run("all", "Task").Fails("MODEL_REJECTED", "too long")
		lab.Flow("some", team(`"strategy":"concurrent","onFailure":"continue","aggregator":"sum"`, "a", "b"))
		lab.Run("some", "Task").Has(ending, `["participantFailed","Only A"]`).
			Has("output.[usage.totalTokens,participants.#,participants.1.error.code]", `[30,2,"MODEL_REJECTED"]`)
		holds(t, lab.Sent("sum")[0].Transcript(), "user: Task\nuser: [a] A\nuser: [b] (failed")

		lab.Flow("none", team(`"strategy":"concurrent","onFailure":"continue"`, "b", "c"))
		run := lab.Run("none", "Task").Fails("MODEL_REJECTED", "no participant answered")
		lab.Agent("b", "", say("B"))
		lab.Agent("c", "", say("C"))
		run.Retry().Has(ending, `["completed",["B","C"]]`)
	})
}

const routes = `"strategy":"handoff","initialParticipant":"a","handoffs":[{"from":"a","to":"b"},{"from":"b","to":"a"},{"from":"b","to":"c","description":"For money."}]`

func TestHandoffFollowsOnlyDeclaredRoutes(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Agent("a", "", use("transfer_to_c", "{}"), use("transfer_to_b", `{"note":"Yours."}`))
		lab.Agent("b", "", modeltest.Reply{Calls: []modeltest.Call{{Name: "transfer_to_c", Arguments: "{}"}, {Name: "transfer_to_a", Arguments: "{}"}}})
		lab.Agent("c", "", say("Paid"))
		lab.Flow("desk", team(routes, "a", "b", "c"))
		run := lab.Run("desk", "Task").Has(ending, `["completed","Paid"]`).Has(order, "[[1],[2],[3]]").Has("output.participants.#.tools", "[[],[],[]]")
		equal(t, run.Events("handoff").Raw, `[{"from":"a","to":"b"},{"from":"b","to":"c"}]`)
		equal(t, [][]string{lab.Sent("a")[0].Tools, lab.Sent("b")[0].Tools, lab.Sent("c")[0].Tools},
			"[[transfer_to_b ask_person] [transfer_to_a transfer_to_c ask_person] [ask_person]]")
		holds(t, lab.Sent("a")[1].Last().Text, `there is no tool "transfer_to_c"`)
		holds(t, lab.Sent("b")[0].Body, "Hand the task to a. The a.", "Hand the task to c. For money.")
		equal(t, lab.Sent("c")[0].Transcript(), "user: Task\nuser: [a] Yours.\nuser: [a] (hands the task to b)\nuser: [b] (hands the task to c)\n")
	})
}

func TestHandoffStopsAtItsLimits(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Agent("a", "", use("transfer_to_b", "{}"))
		lab.Agent("b", "", use("transfer_to_a", "{}"))
		lab.Agent("c", "")
		lab.Flow("three", team(routes+`,"maximumHandoffs":3`, "a", "b", "c"))
		run := lab.Run("three", "Task").Has(ending, `["maximumHandoffs",null]`).Has(order, "[[1,3],[2,4],[]]")
		equal(t, run.Events("handoff").Get("#").Int(), 3)
		lab.Flow("standard", team(routes, "a", "b", "c"))
		lab.Run("standard", "Task").Has("output.stopReason", `"maximumHandoffs"`)

		lab.Agent("a", "", say("Step 1"), say("Step 2"), use("finish", "{}"), say("More"))
		lab.Flow("alone", team(routes+`,"autonomous":true,"maximumTurnsPerParticipant":4`, "a", "b", "c"))
		lab.Run("alone", "Task").Has(ending, `["completed","Step 2"]`)
		lab.Run("alone", "Task").Has(ending, `["maximumTurnsPerParticipant","More"]`).Has(order, "[[1,2,3,4],[],[]]")

		lab.Agent("a", "", say("Working"), say("Here it is. ALL DONE"))
		lab.Flow("phrase", team(routes+`,"autonomous":true,"terminationPhrase":"ALL DONE"`, "a", "b", "c"))
		lab.Run("phrase", "Say ALL DONE at the end").Has(ending, `["terminationPhrase","Here it is. ALL DONE"]`)
	})
}

func TestGroupChatGoesRoundOverOneHistory(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Agent("a", "", say("A1"), say("A2"), say("A3"))
		lab.Agent("b", "", say("B1"), say("B2"))
		lab.Flow("chat", team(`"strategy":"groupChat"`, "a", "b"))
		lab.Run("chat", "Task").Has(ending, `["maximumIterations","A3"]`).Has(order, "[[1,3,5],[2,4]]")
		equal(t, lab.Sent("a")[2].Transcript(), "user: Task\nassistant: A1\nuser: [b] B1\nassistant: A2\nuser: [b] B2\n")
		equal(t, lab.Sent("b")[1].Transcript(), "user: Task\nuser: [a] A1\nassistant: B1\nuser: [a] A2\n")
	})
}

func TestOnlyAMembersOwnWordsEndAChat(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	const prompt = "Say DONE when you agree."
	lab.Agent("a", "", say("You asked: "+prompt), say("The final draft"))
	lab.Agent("b", "", say("Much is UNDONE"), say("**DONE**"))
	lab.Flow("chat", team(`"strategy":"groupChat","maximumIterations":9,"terminationPhrase":"DONE"`, "a", "b"))
	lab.Run("chat", prompt).Has(ending, `["terminationPhrase","The final draft"]`).Has(order, "[[1,3],[2,4]]")
}

func TestASelectorPicksTheSpeaker(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Agent("a", "")
		lab.Agent("b", "", say("B1"), say("B2"))
		lab.Agent("host", "", say(`{"reason":"r","next":"host"}`), say(`{"reason":"b knows","next":"b"}`))
		lab.Flow("chat", team(`"strategy":"groupChat","maximumIterations":2,"selector":"host"`, "a", "b"))
		run := lab.Run("chat", "Task").Has(order, "[[],[1,2]]").Has("output.usage.totalTokens", "75")
		equal(t, run.Events("speaker.selected").Get("1").Raw, `{"reason":"b knows","next":"b"}`)
		holds(t, lab.Sent("host")[2].Transcript(), `"host" is not in the team; name one of a, b`, "[b] B1")
	})
}

func TestATeamKeepsItsWorkAtABudgetOrStepLimit(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	lab.Agent("a", "", say("A"))
	lab.Agent("b", "", say("B"))
	lab.Flow("chat", `{"flowKind":"orchestration","tokenBudget":40,"participants":["a","b"],"pattern":{"strategy":"groupChat","maximumIterations":100}}`)
	lab.Run("chat", "Task").Has(ending, `["tokenBudget","A"]`).Has(order, "[[1,3],[2]]").Has("output.usage.totalTokens", "45")
	lab.Agent("b", `"maximumSteps":2`, use("nothing", "{}"))
	lab.Flow("line", team(`"strategy":"sequential"`, "a", "b"))
	lab.Run("line", "Task").Has(ending, `["maximumSteps","A"]`).Has("output.usage.totalTokens", "45")
}
