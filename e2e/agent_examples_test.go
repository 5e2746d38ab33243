package e2e

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
)

func TestTheOrchestrationExamplesRunOffline(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	for _, name := range []string{"sequential", "concurrent", "handoff", "group-chat", "magentic", "routing"} {
		if out, err := s.Command("apply", "--publish", "../flows/examples/"+name+".yaml").CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, out)
		}
	}
	lab := agenttest.New(s.Client, "openai")
	const ending = "output.[stopReason,finalOutput]"
	lab.Run("release-note", "CSV").Has(ending, `["completed","You can now export orders as CSV."]`).Has("output.participants.0.provider", `"scripted"`)
	lab.Run("review-change", "Cache").Has("output.finalOutput.verdict", `"revise"`)
	lab.Run("button-label", "Cancel").Has(ending, `["terminationPhrase","Cancel this order"]`)
	for _, wish := range []string{"refund", "store credit"} {
		agenttest.Holds(t, lab.Run("support-desk", "Charged twice").Answer(wish).Field("output.finalOutput").Str, wish)
	}
	for _, run := range []agenttest.Run{lab.Run("explain-returns", "Why?"), lab.Run("explain-returns", "Why?").Answer(false).Answer("Again")} {
		agenttest.Holds(t, run.Answer(true).Has("output.stopReason", `"completed"`).Field("output.finalOutput").Str, "Boots explain")
	}
	for input, want := range map[string]string{`{"text":"Down","urgent":true}`: "status page", `{"text":"My invoice?"}`: "Billing", `{"text":"Hello"}`: "tell us more"} {
		agenttest.Holds(t, lab.Start("route-ticket", `{"input":`+input+`}`).Settle().Field("output").Str, want)
	}
	agenttest.Equal(t, len(lab.Provider.Requests()), 0)
}
