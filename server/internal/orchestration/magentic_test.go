package orchestration_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func plan(step string) modeltest.Reply { return say(`{"facts":["A fact"],"plan":["` + step + `"]}`) }

func ledger(done, looping, progressing bool, next string) modeltest.Reply {
	return say(fmt.Sprintf(`{"reason":"r","done":%v,"looping":%v,"progressing":%v,"next":%q,"instruction":"Over to %[4]s"}`, done, looping, progressing, next))
}

var good, looping, stuck, done = ledger(false, false, true, "a"), ledger(false, true, true, "a"), ledger(false, false, false, "a"), ledger(true, false, true, "")

func managed(t *testing.T, provider, settings string, manager ...modeltest.Reply) *agenttest.Lab {
	lab := newLab(t, provider)
	lab.Agent("a", "", say("A"))
	lab.Agent("b", "", say("B"))
	lab.Agent("boss", "", manager...)
	lab.Flow("work", team(`"strategy":"magentic","manager":"boss"`+settings, "a", "b"))
	return lab
}

func TestTheManagerDirectsAndIsNoParticipant(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := managed(t, provider, "", plan("Ask b, then a"), ledger(false, false, true, "b"), good, done, say("The answer"))
		run := lab.Run("work", "Task").Has(ending, `["completed","The answer"]`).Has(order, "[[2],[1]]").
			Has("output.participants.#.participantId", `["a","b"]`).Has("output.usage.totalTokens", "105")
		equal(t, run.Events("ledger.task").Raw, `[{"revision":1,"facts":["A fact"],"plan":["Ask b, then a"]}]`)
		equal(t, run.Events("ledger.progress").Get("#.[round,next,done]").Raw, `[[1,"b",false],[2,"a",false],[3,"",true]]`)
		equal(t, lab.Sent("a")[0].Transcript(), "user: Task\nuser: [manager] Facts:\n- A fact\nPlan:\n1. Ask b, then a\nuser: [b] B\nuser: [manager] Over to a\n")
		last := lab.Sent("boss")[4]
		holds(t, last.Transcript(), "[b] B", "[a] A")
		if !strings.HasSuffix(last.System, "The team:\n- a: The a.\n- b: The b.") {
			t.Errorf("the manager's team is not just a and b: %s", last.System)
		}
	})
}

func TestStallsAreCountedUpAndDownAndLeadToANewPlan(t *testing.T) {
	t.Parallel()
	lab := managed(t, "openai", `,"maximumStalls":1,"maximumResets":1`,
		plan("First"), looping, good, stuck, looping, plan("Second"), stuck, stuck, say("What we have"))
	run := lab.Run("work", "Task").Has(ending, `["maximumResets","What we have"]`).Has(order, "[[1,2,3,4],[]]")
	equal(t, run.Events("ledger.progress").Get("#.stalls").Raw, "[1,0,1,2,1,2]")
	equal(t, lab.Sent("a")[3].Transcript(), "user: Task\nuser: [manager] Facts:\n- A fact\nPlan:\n1. Second\nuser: [manager] Over to a\n")
}

func TestWithNoResetsItRunsAndNeverReplans(t *testing.T) {
	t.Parallel()
	lab := managed(t, "openai", `,"maximumStalls":1,"maximumResets":0`, plan("Only"), good, stuck, stuck, say("Partly"))
	run := lab.Run("work", "Task").Has(ending, `["maximumResets","Partly"]`).Has(order, "[[1,2],[]]")
	equal(t, run.Events("ledger.task").Get("#").Int(), 1)
}

func TestRoundsAreLimited(t *testing.T) {
	t.Parallel()
	managed(t, "openai", `,"maximumRounds":2`, plan("On"), good, good, say("So far")).
		Run("work", "Task").Has(ending, `["maximumRounds","So far"]`).Has(order, "[[1,2],[]]")
}

func TestABadLedgerIsAskedForAgainWithinABound(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		self := ledger(false, false, true, "boss")
		lab := managed(t, provider, "", plan("Go"), say(`{"done": tru`), self, good, self)
		lab.Run("work", "Task").Fails("INVALID_OUTPUT", `"boss" is not in the team`)
		equal(t, []int{len(lab.Sent("boss")), len(lab.Sent("a"))}, []int{7, 1})
	})
}

func TestPlanReview(t *testing.T) {
	t.Parallel()
	lab := managed(t, "anthropic", `,"planReview":true`, plan("Slow"), plan("Fast"), good, done, say("Answer"), plan("Any"))
	run := lab.Run("work", "Task")
	equal(t, run.Question().Get("[type,details.plan]").Raw, `["confirmation",["Slow"]]`)
	run = run.Answer(false).Answer("Be quicker")
	equal(t, len(lab.Sent("a")), 0)
	run.Answer(true).Has(ending, `["completed","Answer"]`)
	holds(t, lab.Sent("boss")[1].Last().Text, "Be quicker")
	holds(t, lab.Sent("a")[0].Transcript(), "1. Fast")

	lab.Run("work", "Task").Answer(false).Answer(" Stop. ").Has(ending, `["planRejected",null]`)
	run = lab.Run("work", "Task")
	for range 5 {
		run = run.Answer(false).Answer("Again")
	}
	run.Has(ending, `["planRejected",null]`)
	equal(t, len(lab.Sent("a")), 1)
}
