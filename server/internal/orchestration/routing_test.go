package orchestration_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

const (
	toBilling  = `"target":{"kind":"agent","id":"billing"}`
	toShipping = `"target":{"kind":"flow","id":"shipping"}`
	fallback   = `,"fallback":{"kind":"agent","id":"general"}`
	choice     = `steps.#(key=="route").output.[by,target.id,reason]`
)

func desks(t *testing.T, provider string) *agenttest.Lab {
	lab := newLab(t, provider)
	lab.Agent("billing", "", say("billed"))
	lab.Agent("general", "", say("helped"))
	lab.Flow("shipping", `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"transform","value":"shipped"}]}`)
	return lab
}

func routing(strategy, billing, shipping, more string) string {
	return `{"flowKind":"routing","strategy":"` + strategy + `","destinations":[{` + toBilling + billing + `},{` + toShipping + shipping + `}]` + more + `}`
}

func send(lab *agenttest.Lab, flow, input string) agenttest.Run {
	lab.T.Helper()
	return lab.Start(flow, `{"input":`+input+`}`).Settle()
}

func TestRoutingByRules(t *testing.T) {
	t.Parallel()
	lab := desks(t, "openai")
	lab.Flow("strict", routing("rules", `,"when":"input.n == 1"`, `,"when":"input.n in [1, 2]"`, ""))
	lab.Flow("lenient", routing("rules", `,"when":"input.n == 1"`, `,"when":"input.n == 2"`, fallback))
	send(lab, "strict", `{"n":1}`).Has("output", `"billed"`).Has(choice, `["rules","billing","the rule holds: input.n == 1"]`)
	send(lab, "strict", `{"n":2}`).Has("output", `"shipped"`)
	send(lab, "strict", `{"n":3}`).Fails("NO_ROUTE", "no rule holds")
	send(lab, "strict", `{}`).Fails("EXPRESSION_FAILED", "destinations[0].when")
	send(lab, "lenient", `{"n":3}`).Has("output", `"helped"`).Has(`steps.#(key=="route").output.fallback`, "true")
	equal(t, lab.Sent("billing")[0].Transcript(), "user: {\"n\":1}\n")
}

func TestRoutingByCapabilities(t *testing.T) {
	t.Parallel()
	lab := desks(t, "openai")
	lab.Flow("able", routing("capabilities", `,"capabilities":["refund","invoice","french"]`, `,"capabilities":["track","french"]`, fallback))
	for needs, want := range map[string]string{`["French","refund"]`: "billed", `"french"`: "shipped", `["refund","track"]`: "helped", `[]`: "helped"} {
		send(lab, "able", `{"capabilities":`+needs+`}`).Has("output", `"`+want+`"`)
	}
}

func TestRoutingByMeaning(t *testing.T) {
	t.Parallel()
	lab := desks(t, "openai")
	var embedded atomic.Int32
	lab.Provider.Embed = func(text string) []float64 {
		embedded.Add(1)
		return []float64{float64(strings.Count(text, "money")), float64(strings.Count(text, "shipping")), 0.1}
	}
	lab.Flow("near", routing("semantic", `,"description":"About money"`, "", fallback+`,"settings":{"threshold":0.8}`))
	lab.Run("near", "My money").Has("output", `"billed"`).Has(choice, `["semantic","billing","billing is nearest, with a similarity of 1.00; the threshold is 0.80"]`)
	lab.Run("near", "Slow shipping").Has("output", `"shipped"`)
	lab.Run("near", "shipping money").Has("output", `"helped"`)
	equal(t, embedded.Load(), 2+3) // each description once

	other := desks(t, "anthropic")
	other.Flow("near", routing("semantic", `,"description":"About money"`, "", fallback))
	other.Run("near", "My money").Fails("MODEL_NOT_CONFIGURED", "embeddingModel")
}

func TestRoutingByModelAndHybrid(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := desks(t, provider)
		lab.Answers("router", modeltest.InTurn(say(`{"reason":"?","destination":"general"}`), say(`{"reason":"A parcel.","destination":"shipping"}`),
			say(`{"reason":"Neither.","destination":"none"}`)))
		lab.Flow("smart", routing("llm", "", "", ""))
		lab.Flow("both", routing("hybrid", `,"when":"input.prompt == 'invoice'"`, "", fallback))
		lab.Run("smart", "Where is it?").Has("output", `"shipped"`).Has(choice, `["llm","shipping","A parcel."]`)
		holds(t, lab.Sent("router")[0].System, "- billing: The billing.\n- shipping: The shipping flow.")
		lab.Run("smart", "Hello").Fails("NO_ROUTE", "Neither.")

		lab.Run("both", "invoice").Has(choice, `["rules","billing","the rule holds: input.prompt == 'invoice'"]`)
		equal(t, len(lab.Sent("router")), 3)
		lab.Run("both", "Hello").Has("output", `"helped"`).Has(choice, `["llm","general","Neither."]`)
	})
}
