package manual

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// echo makes a route of example.com answer with what it was sent, and returns all that it has been sent.
func (r *reader) echo(pattern string) fmt.Stringer {
	heard := &server.Transcript{}
	r.web.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.MultiWriter(heard, w), request.Body)
	})
	return heard
}

const anyModel = `{kind: Model, name: default, provider: scripted, script: [{text: It is on its way., repeat: true}]}`

func followFlows(r *reader) {
	s := r.startServer()
	greet := r.save("greet.yaml")
	r.sh("stepwell validate", "no problems", "Hello, Ann!")
	r.write("greet.yaml", strings.Replace(greet, "value:", "valu:", 1))
	r.run("! stepwell validate greet.yaml || exit", r.take("is not a known field"))

	paid := r.echo("POST /refunds")
	r.publish(r.take("name: pay-back"))
	r.run(`echo no | stepwell run refund --interactive --input '{"order": "A", "quantity": 9, "cents": 1000}' || true`, "Refund 9000 cents for A?", "NOT_APPROVED")
	agenttest.Equal(r, paid, "")
	r.run(`echo yes | stepwell run refund --interactive --input '{"order": "A", "quantity": 9, "cents": 1000}'`)
	r.holds(paid.String(), `"cents":9000`)

	s.PutApp("shop", r.web.URL)
	r.publish(r.take("name: hold_order"))
	tab := r.open("/", "", fmt.Sprintf(`import { createStepwell } from "stepwell";
		const sw = createStepwell({ server: %q, app: "shop", token: () => %q, approve: () => true });
		window.done = [];
		sw.action({ id: "open_order@A", run() { done.push("open") } });
		sw.action({ id: "note_input", params: [{ name: "text" }], run({ text }) { done.push(text) } });
		sw.action({ id: "save_note", run() { done.push("save") } });`, s.URL, s.PageToken("shop", "ann")))
	r.run(`stepwell run hold_order --app shop --user ann --input '{"orderId": "A"}'`)
	agenttest.Equal(r, browser.Eval[[]string](tab, "done"), "[open On hold save]")

	r.publish(anyModel, r.take("kind: Entry"))
	item := s.Do(http.MethodPost, "/api/entries/ask/submissions?wait=50s", `{"input": {"question": "Where is it?", "topic": "delivery"}}`).Want(http.StatusOK)
	agenttest.Equal(r, s.Get("/api/flowRuns/"+item.Field("runId").Str).Field("output"), "It is on its way.")
}

func followRuns(r *reader) {
	s := r.startServer()
	s.PutApp("shop", r.web.URL)
	r.echo("POST /refunds")
	r.publish(r.borrow("docs/flows.md", `title="greet.yaml"`), r.borrow("docs/flows.md", "name: pay-back"))
	r.sh("stepwell run refund", "2500")

	paged := r.echo("POST /stepwell")
	r.publish(r.take("kind: Trigger"), r.take("kind: Webhook"))
	run := s.Do(http.MethodPost, "/api/triggers/morning-greeting/runs", nil).Want(http.StatusAccepted).Field("id").Str
	r.run("stepwell runs watch "+run, "Hello, Ann!")
	r.run("stepwell run greet || true", "EXPRESSION_FAILED")
	apitest.Eventually(r, "the webhook reports the failure", func() bool { return strings.Contains(paged.String(), `"run.failed"`) })
}

// mcpProgram is the name under which the test binary is the manual's MCP server.
const mcpProgram = "shop-mcp"

func serveShopMCP() {
	shop := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	mcp.AddTool(shop, &mcp.Tool{Name: "get_order", Description: fmt.Sprint(os.Args[1:], os.Getenv("SHOP_TOKEN"))},
		func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	_ = shop.Run(context.Background(), &mcp.StdioTransport{}) // it ends when its input does
}

func followAgents(r *reader) {
	followModelVariables(r)

	self, err := os.Executable()
	check(r, err)
	check(r, os.Symlink(self, filepath.Join(r.dir, mcpProgram)))
	r.save("mcp.json")
	s := r.startServer("--mcp-config", filepath.Join(r.dir, "mcp.json"))
	r.holds(string(s.Get("/api/tools/shop/offer").Body), "get_order", "[--read-only]KEY")

	refunded := r.echo("POST /orders/SO-1002/refunds")
	clerk := strings.Replace(r.take("name: clerk"), "name: clerk", "name: clerk\nmodel: rehearsal", 1)
	r.publish(clerk, r.take("name: rehearsal"), r.take("secretHeaders"))
	r.run(`echo no | stepwell run help --interactive --input '{"prompt": "Refund me"}'`, "I have not refunded you.")
	agenttest.Equal(r, refunded, "")
	r.run(`echo yes | stepwell run help --interactive --input '{"prompt": "Refund me"}'`, "Your refund is on its way.")
	r.holds(refunded.String(), `"cents":500`)

	r.copyIn("examples/wasi-tool")
	r.sh("GOOS=wasip1", "tool split: created")

	r.copyIn("flows/examples")
	r.sh("group-chat.yaml", "Cancel this order")
	r.publish(r.take("flowKind: orchestration"))
	r.compare(`"finalOutput"`, r.run(`stepwell run button-label --input '{"prompt": "Label it"}'`))

	r.publish(r.take("flowKind: routing"), r.borrow("docs/flows.md", "name: pay-back"),
		`{kind: Model, name: default, provider: scripted, script: [{agent: on-call, text: Paged.}]}`,
		`{kind: Agent, name: on-call, instructions: Page.}`, `{kind: Agent, name: general, instructions: Help.}`)
	r.run(`stepwell run route --input '{"urgent": true}'`, "Paged.")
}

// followModelVariables gives each command a local server in place of its live provider.
func followModelVariables(r *reader) {
	provider := modeltest.Start(r, modeltest.InTurn(modeltest.Say("OK")))
	r.standIn("http://localhost:11434", provider.URL)
	r.splitLines("STEPWELL_MODEL")
	for _, c := range []struct{ mark, redirect, want string }{
		{"OPENAI_API_KEY", "OPENAI_BASE_URL=" + provider.URL + "/v1 ", `[true,"openai","MODEL"]`},
		{"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL=" + provider.URL + " ", `[true,"anthropic","MODEL"]`},
		{"qwen3", "", `[true,"openai","qwen3"]`},
	} {
		_, stop := r.serve(c.redirect+r.take(c.mark), listening)
		agenttest.Equal(r, r.admin().Do(http.MethodPost, "/api/models/default/test", nil).Field("[ok,provider,model]"), c.want)
		stop()
	}
}

func followAPI(r *reader) {
	r.startServer()
	r.compare(`"INVALID"`, r.sh("curl"))
}

func followSecurity(r *reader) {
	s := r.startServer()
	s.As(strings.TrimSpace(r.sh("deploy-bot"))).Get("/api/flowRuns")

	s.PutApp("shop", r.web.URL)
	ada := s.As(s.PageToken("shop", "ada"))
	ada.Get("/api/receipts")
	r.run("export MINTER_TOKEN=$(stepwell token create --role minter --app shop)")
	r.sh("/revocations")
	ada.Do(http.MethodGet, "/api/receipts", nil).Want(http.StatusUnauthorized)
}
