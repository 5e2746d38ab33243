package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
)

func TestABranchingWorkflowIsBuiltPublishedAndAnswered(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	console := browser.Open(t, s.SignInURL)
	console.Resize(1440, 900)
	press(t, console, "Flows")
	console.WaitText("No flows yet")
	inspect(t, console, "flows-empty")

	d := design(t, console, "refund", "workflow")
	d.WaitText("Add the first node")
	inspect(t, console, "designer-empty")
	d.press("Add input")
	fill(t, console, "inputs[0].name", "amount")
	choose(t, console, "inputs[0].type", "number")
	d.press("Transform")
	d.WaitUntil(node("transform") + `.matches(".bad") && ` + node("transform") + `.innerText.includes("value: is required")`)
	d.fill("nodes[0].value", "${input.amount}")
	d.press("Human")
	d.fill("nodes[1].id", "approve")
	d.fill("nodes[1].prompt", "Refund ${nodes.transform.output}?")
	d.choose("nodes[1].inputType", "confirmation")
	d.press("Transform")
	d.fill("nodes[2].id", "pay")
	d.fill("nodes[2].value", `{"paid": "${input.amount}"}`)

	d.selectNode("transform")
	d.fill("nodes[0].id", "amount")
	choose(t, console, "connect", "pay")
	d.fill("edges[2].when", "nodes.amount.output <= 100")
	d.fill("edges[0].when", "nodes.amuont.output > 100")
	d.WaitUntil(`document.querySelector(".react-flow__edge.bad") && document.querySelector("[aria-invalid]").value === "nodes.amuont.output > 100"`)
	d.press("Save")
	d.WaitText("saved: the flow has 1 problem")
	inspect(t, console, "designer-problem")
	d.fill("edges[0].when", "nodes.amount.output > 100")
	d.WaitText("No problems")
	inspect(t, console, "designer")

	console.Run(`window.inDesigner = true`) // it shows the same text as the next page
	press(t, console, "Publish…")
	console.WaitUntil(`!window.inDesigner && document.readyState === "complete"`)
	console.WaitText("Refund ${nodes.amount.output}?") // the expression followed its node's new id
	inspect(t, console, "publish")
	press(t, console, "Publish")
	press(t, console, "Run")
	fill(t, console, "input.amount", "a lot")
	press(t, console, "Start the run")
	console.WaitUntil(`document.querySelector("[aria-invalid]").value === "a lot"`)
	inspect(t, console, "launch")
	fill(t, console, "input.amount", "250")
	press(t, console, "Start the run")
	console.WaitText("Refund 250?")
	console.Run(`window.sameDocument = true`)

	inbox := browser.Open(t, s.URL+"/signin")
	inbox.Type("[name=token]", s.NewToken("operator")+"\r")
	press(t, inbox, "Inbox")
	press(t, inbox, "Approve")
	console.WaitUntil(`window.sameDocument && document.querySelector("#run-title .badge").innerText === "Succeeded"`)

	small := s.Do(http.MethodPost, "/api/flows/refund/runs?wait=20s", `{"input": {"amount": 5}}`)
	agenttest.Equal(t, small.Field("status"), "Succeeded")
	agenttest.Holds(t, small.Field("output").Raw, `"paid":5`)
}

const twoNodes = `{"flowKind": "workflow", "entry": "a", "edges": [{"from": "a", "to": "b"}],
	"nodes": [{"id": "a", "type": "transform", "value": 1}, {"id": "b", "type": "transform", "value": 2}]}`

func editFlow(t *testing.T, s *server.Server, role, name string) designer {
	t.Helper()
	tab := browser.Open(t, s.URL+"/flows/"+name+"/edit")
	tab.Resize(1440, 900)
	tab.Type("[name=token]", s.NewToken(role)+"\r")
	return designer{tab, t}.settled()
}

func createFlow(s *server.Server, name, definition string) {
	s.Do(http.MethodPost, "/api/flows", `{"name": "`+name+`", "definition": `+definition+`}`).Want(http.StatusCreated)
}

func TestTheCanvasTheFormAndTheYAMLKeepInStep(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	createFlow(s, "pair", twoNodes)
	d := editFlow(t, s, "editor", "pair")
	saved := func(path string) string {
		d.press("Save")
		return s.Get("/api/flows/pair").Field("definition." + path).Raw
	}

	d.press("Wait")
	d.fill("nodes[2].duration", "5ms")
	d.WaitText("cannot be reached")
	d.drag(d.middleOf(node("b")+`.querySelector(".source")`), d.middleOf(node("wait")+`.querySelector(".target")`))
	d.WaitText("No problems")
	at := d.middleOf(node("b"))
	d.drag(at, [2]float64{at[0] + 200, at[1]})
	agenttest.Equal(t, saved("nodes.#.position|#"), "3")
	d.press("Tidy up")
	agenttest.Equal(t, saved("nodes.#.position|#"), "0")

	d.Run(node("b") + `.parentElement.focus()`)
	d.keys("\r" + kb.ArrowRight)
	d.WaitUntil(`document.querySelector("#form-pane [name$='].id']").value === "b" && document.querySelector("[name$='position.x']")`)
	d.keys(kb.Delete)
	d.WaitUntil(`!` + node("b") + ` && !document.querySelector(".react-flow__edge")`)
	d.press("Undo")
	d.press("Redo")
	d.press("Undo")
	agenttest.Equal(t, saved("edges.#.to"), `["b","wait"]`)

	d.press("YAML")
	d.WaitUntil(yamlText + `.innerText.includes("duration: \"5ms\"")`)
	d.ClickElement(yamlText + `.firstChild`)
	d.keys("\rdescription: [Two steps")
	d.WaitText("is not valid YAML")
	d.WaitUntil(yamlText + `.innerText.includes("[Two steps") && ` + yamlText + `.querySelector(".cm-lintRange-error, .cm-lintPoint")`)
	inspect(t, d.Tab, "designer-yaml")
	d.keys(strings.Repeat("\b", len("[Two steps")) + "Two steps")
	d.WaitText("No problems")
	d.press("Form")
	d.press("Flow settings")
	d.WaitUntil(`document.querySelector("[name=description]").value === "Two steps"`)

	// An edit made while the server is away is not lost.
	s.Kill()
	fill(t, d.Tab, "description", "Three steps")
	d.WaitText("The server cannot be reached")
	s.Restart()
	press(t, d.Tab, "Run draft")
	press(t, d.Tab, "Start the run")
	d.WaitUntil(`document.querySelector("#run-title .badge").innerText === "Succeeded"`)
	agenttest.Equal(t, s.Get("/api/flows/pair").Field("description"), "Three steps")
}

func TestTheLongestWorkflowCanBeShownAndEdited(t *testing.T) {
	t.Parallel()
	var nodes, edges []string
	for i := range 2000 {
		nodes = append(nodes, fmt.Sprintf(`{"id": "n%d", "type": "transform", "value": 1}`, i))
		edges = append(edges, fmt.Sprintf(`{"from": "n%d", "to": "n%d"}`, i-1, i))
	}
	s := server.Start(t)
	createFlow(s, "long", `{"flowKind": "workflow", "entry": "n0", "nodes": [`+strings.Join(nodes, ",")+`], "edges": [`+strings.Join(edges[1:], ",")+`]}`)
	d := editFlow(t, s, "editor", "long")
	d.selectNode("n1")
	d.fill("nodes[1].value", "2")
	d.press("Save")
	agenttest.Equal(t, s.Get("/api/flows/long").Field("definition.nodes.1.value"), 2)
	press(t, d.Tab, "← long")
	d.WaitUntil(`document.querySelectorAll("flow-picture .box").length === 2000`)
}

func TestTwoEditorsOfOneFlowLoseNothing(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	createFlow(s, "pair", twoNodes)
	first, second, third := editFlow(t, s, "admin", "pair"), editFlow(t, s, "editor", "pair"), editFlow(t, s, "editor", "pair")

	fill(t, first.Tab, "description", "By the first")
	first.selectNode("a")
	first.fill("nodes[0].value", "10")
	first.press("Save")
	fill(t, second.Tab, "description", "By the second")
	second.selectNode("b")
	second.fill("nodes[1].value", "20")
	second.press("Save")
	second.WaitText("saved this flow while you were editing it")
	second.WaitUntil(`[...document.querySelectorAll("#conflict ins")].map((e) => e.textContent.trim()).join() ===
		"description: By the first,value: 10,description: By the second,value: 20"`)
	inspect(t, second.Tab, "conflict")

	stored := func(name string) string {
		return s.Get("/api/flows/" + name).Field("[description,definition.nodes.#.value]").Raw
	}
	second.press("Combine and save") // the clash is not settled yet
	agenttest.Equal(t, stored("pair"), `["By the first",[10,2]]`)
	second.Click("[data-theirs=description]")
	second.press("Combine and save")
	agenttest.Equal(t, stored("pair"), `["By the first",[10,20]]`)
	second.WaitUntil(`document.querySelector("[data-op=undo]").disabled`)

	fill(t, third.Tab, "description", "By the third")
	third.press("Save")
	third.press("Save mine as a copy")
	third.WaitUntil(`location.pathname === "/flows/pair-copy/edit"`)
	agenttest.Equal(t, stored("pair")+stored("pair-copy"), `["By the first",[10,20]]["By the third",[1,2]]`)
}
