package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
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

func TestAnAgentUsesTheExampleWASIToolAndAnExportHoldsNoKey(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../examples/wasi-tool")); err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", filepath.Join(dir, "split.wasm"), "../examples/wasi-tool")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	s := server.Start(t)
	output := func(cmd *exec.Cmd) string {
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		return string(out)
	}
	output(build)
	output(s.Command("apply", filepath.Join(dir, "tool.yaml")))

	lab := agenttest.New(s.Client, "anthropic")
	lab.Agent("clerk", `"tools":["split"]`, modeltest.Use("split", `{"cents":100,"weights":[1,1,1]}`), modeltest.Say("Shared"))
	lab.Flow("share", agenttest.Direct("clerk"))
	lab.Run("share", "Split a euro three ways").Has("output", `"Shared"`)
	agenttest.Equal(t, lab.Sent("clerk")[1].Last().Text, `{"shares":[34,33,33]}`)

	lab.Put("/api/tools/pay", `{"type":"http","url":"http://localhost:1/pay","secretHeaders":{"X-Key":"`+agenttest.Key+`"}}`)
	exported := output(s.Command("export"))
	agenttest.Holds(t, exported, "kind: Model", "name: pay")
	if strings.Contains(exported, agenttest.Key) {
		t.Errorf("the export holds a key:\n%s", exported)
	}
}
