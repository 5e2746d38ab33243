package agents_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/internal/wasitest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func calls(n int) modeltest.Reply {
	return modeltest.Reply{Calls: slices.Repeat(use("echo", `{"n":1}`).Calls, n)}
}

func lastSent(lab *agenttest.Lab) modeltest.Request {
	sent := lab.Sent("clerk")
	return sent[len(sent)-1]
}

func TestLimitsOfAReply(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	echo := tool(lab, "echo", unasked, nil)
	clerk(lab, `"tools":["echo"]`)
	run := func(replies ...modeltest.Reply) agenttest.Run {
		lab.Answers("clerk", modeltest.InTurn(append(replies, say("Done"))...))
		return lab.Run("ask-clerk", "go")
	}
	limittest.Refuses(t, "Agents: Model turns for one reply", "after 20 turns", func(n int) error {
		return run(slices.Repeat([]modeltest.Reply{calls(1)}, n-1)...).Err()
	})
	limittest.Refuses(t, "Agents: Tool calls in one turn", "64 ran, and the model read: The tool did not run: one turn may make 64", func(n int) error {
		before := len(echo.calls())
		run(calls(n))
		ran := len(echo.calls()) - before
		return limittest.ErrorIf(ran != n, fmt.Sprintf("%d ran, and the model read: %s", ran, lastSent(lab).Last().Text))
	})
	limittest.Refuses(t, "Agents: What a model reads of one result", "1 more bytes were left out", func(n int) error {
		result := limittest.Pad(n, `{"n":1,"text":"…"}`)
		run(use("echo", result))
		read := lastSent(lab).Last().Text
		return limittest.ErrorIf(read != result, read[len(read)-50:])
	})
}

func TestOnlySoManyCallsRunAtOnce(t *testing.T) {
	t.Parallel()
	limittest.Keeps(t, "Agents: Tool calls at once", func(n int) (atOnce int) {
		synctest.Test(t, func(t *testing.T) {
			lab := &agenttest.Lab{Client: nodetest.StartInMemory(t).Client}
			script := []any{map[string]any{"calls": slices.Repeat([]any{map[string]string{"name": "nap"}}, n)}, map[string]string{"text": "Done"}}
			lab.Put("/api/models/default", map[string]any{"provider": "scripted", "script": script})
			lab.Put("/api/tools/nap", map[string]any{"type": "wasi", "module": wasitest.Command{Sleep: time.Second}.Bytes()})
			clerk(lab, `"tools":["nap"]`)
			run := lab.Start("ask-clerk", `{}`)
			time.Sleep(time.Second / 2)
			atOnce = len(lab.Get(run.Path()).Field(`steps.#(kind=="tool")#`).Array())
			run.Settle().Has(`steps.#(kind=="tool")#|#`, strconv.Itoa(n)).Has("output", `"Done"`)
		})
		return atOnce
	})
}

func TestLimitsOfAPagesTools(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	clerk(lab, `"tools":["page"]`, say("Seen"))
	lab.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, lab.URL, "shop", lab.PageToken("shop", "ada"), "tab")
	offered := func(actions ...page.Tool) []string {
		run := lab.Start("ask-clerk", `{"subject":{"app":"shop","user":"ada"}}`)
		tab.Send(wire.Message{Type: wire.Result, ID: tab.Await(wire.Describe).ID, Description: &page.Description{Actions: actions}})
		run.Settle()
		return lastSent(lab).Tools
	}
	limittest.Keeps(t, "Agents: Tools in a turn that has a page's", func(n int) int {
		actions := make([]page.Tool, n-1) // beside describe_page
		for i := range actions {
			actions[i].ID = fmt.Sprint("action", i)
		}
		return len(offered(actions...))
	})
	limittest.Refuses(t, "Agents: Descriptions and schemas of a page's tools", "[describe_page flow]", func(n int) error {
		schema := map[string]any{}
		tools := offered(page.Tool{ID: "action", InputSchema: schema, Desc: strings.Repeat("x", n-2*len("{}"))}, page.Tool{ID: "flow", InputSchema: schema, Flow: &page.Outline{}})
		return limittest.ErrorIf(len(tools) != 3, fmt.Sprint(tools))
	})
}
