package manual

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

const (
	importMap = `<script type="importmap">{"imports": {"stepwell": "/stepwell.js", "stepwell/assistant": "/stepwell-assistant.js"}}</script>`
	// runtime comes before a block that takes sw for granted.
	runtime = `import { createStepwell } from "stepwell"; const sw = window.sw = createStepwell({ approve: () => true });`
	// keepReceipt comes after a block that ends with a receipt.
	keepReceipt = "\nwindow.receipt = receipt"
)

func (r *reader) open(path, body, script string) *browser.Tab {
	return browser.Open(r, r.web.Page(path, importMap+body, script))
}

func (r *reader) wantJSON(tab *browser.Tab, expression, want string) {
	r.Helper()
	agenttest.Equal(r, jsonOf(tab, expression), want)
}

func jsonOf(tab *browser.Tab, expression string) string {
	return browser.Eval[string](tab, "(async () => JSON.stringify(await ("+expression+")))()")
}

func followPackageReadme(r *reader) {
	tab := r.open("/", `<input id="name"><button id="save" onclick="document.title = this.previousSibling.value">Save</button>`, r.take("createStepwell")+keepReceipt)
	tab.ClickElement(dialogButton("yes"))
	tab.WaitUntil("window.receipt")
	r.wantJSON(tab, "[receipt.ok, document.title]", `[true,"Apollo"]`)
}

func followPageFlows(r *reader) {
	r.web.HandleFunc("POST /refunds", func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		fmt.Fprintf(w, `{"sent": %s, "keyed": %t}`, body, request.Header.Get("Idempotency-Key") != "")
	})
	tab := r.open("/", "", runtime+r.take(`id: "refund"`))
	r.wantJSON(tab, `sw.execute("refund", { orderId: "A", cents: 5 }).then(({ data }) => [data.sent.cents, data.keyed])`, "[5,true]")

	desk := browser.Open(r, r.startServer("--demo").URL+"/demo/?save=0")
	desk.Click("#lock")
	desk.Run(`window.receipt = sw.execute("update_order_note", { orderId: "SO-1002", note: "Ring twice" }); 0`)
	desk.ClickElement(dialogButton("yes"))
	r.compare(`"ok": false`, jsonOf(desk, "receipt"))
}

func followControls(r *reader) {
	tab := r.open("/", `<select id="country"><option>France<option value="de">Germany</select>`, runtime+r.take(`id: "country"`))
	tab.WaitUntil(`document.querySelector("#country").value === "de"`)

	tab = r.open("/claim", `<input type="file"><button onclick="document.title = 'Sent'">Send</button>`, runtime+`
		const input = window.input = document.querySelector("input");
		sw.action({ id: "receipt_file", element: input });
		sw.action({ id: "submit_claim", element: document.querySelector("button") });`+r.take("handoff: true"))
	tab.Run(`window.receipt = sw.execute("send_claim"); 0`)
	tab.WaitUntil(`document.querySelector("[data-stepwell-ui=highlight]")`)
	r.wantJSON(tab, "document.title", `"Test"`)
	tab.Run(`{ const chosen = new DataTransfer(); chosen.items.add(new File([], "receipt.pdf")); input.files = chosen.files }`)
	r.wantJSON(tab, "receipt.then(({ ok }) => [ok, document.title])", `[true,"Sent"]`)
}

const compileVue = `node --input-type=module -e '
	import { readFileSync } from "node:fs";
	import { transformSync } from "esbuild";
	import { compileScript, parse } from "vue/compiler-sfc";
	const { descriptor } = parse(readFileSync(process.argv[1], "utf8"));
	const { content } = compileScript(descriptor, { id: "editor", inlineTemplate: true, genDefaultAs: "Editor" });
	console.log(transformSync(content, { loader: "ts" }).code);'`

func followFrameworks(r *reader) {
	for title, file := range map[string]string{"src/main.tsx": "package", "src/App.tsx": "package", "page.html": "attributes", "saved.html": "attributes"} {
		r.runElsewhere(`title="`+title+`"`, "e2e/adapters/"+file+"_test.go", `listing(t, "`+title+`")`)
	}
	r.write("Editor.vue", r.take("<template>"))
	editor := r.run(fmt.Sprintf("cd %q; %s %q", root, compileVue, filepath.Join(r.dir, "Editor.vue")))
	tab := r.open("/", `<div id="app"></div>`, site.Bundle(r, editor+`
		import { createApp } from "vue";
		import { createStepwell } from "/stepwell.js";
		import { stepwellPlugin } from "stepwell/vue";
		createApp(Editor, { orderId: "A", locked: false, onSave: (text) => (document.title = text) })
			.use(stepwellPlugin, (window.sw = createStepwell({ approve: () => true }))).mount("#app");`))
	r.wantJSON(tab, `(await sw.execute("note_input", { text: "Fragile" }), [(await sw.execute("save_note")).ok, document.title])`, `[true,"Fragile"]`)
}

func followAssistant(r *reader) {
	s := r.startServer("--demo")
	s.PutApp("shop", r.web.URL)
	r.publish(`{kind: Model, name: script, provider: scripted, script: [{text: It is changed.}]}`,
		`{kind: Agent, name: clerk, model: script, instructions: Help., tools: [page]}`)
	r.sh("/apps/shop/assistant", `"tokensPerDay":500000`)
	tab := r.open("/", "", fmt.Sprintf(`import { createStepwell } from "stepwell";
		const sw = createStepwell({ server: %q, app: "shop", token: () => %q });
		const draw = (state) => (document.body.innerText = state.messages.flatMap(({ parts }) => parts.map(({ text }) => text)).join());
		`, s.URL, s.PageToken("shop", "ada"))+r.take("createAssistant"))
	tab.WaitText("It is changed.")

	r.sh("/agent-flows", `"flows":["confirm-note"]`)
	desk := browser.Open(r, s.URL+"/demo/?save=0")
	desk.Click("#lock")
	apitest.Eventually(r, "the demo is connected", func() bool { return s.Get("/api/pages?app=demo").Field("value.#").Int() == 1 })
	token := s.Do(http.MethodPost, "/api/apps/demo/agent-tokens", `{"user": "demo-user"}`).Field("token").Str
	withToken := oauth2.NewClient(r.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	agent, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: withToken}, nil)
	check(r, err)
	defer agent.Close()
	results := make(chan *mcp.CallToolResult, 1)
	go func() {
		var result *mcp.CallToolResult
		result, err = agent.CallTool(r.Context(), &mcp.CallToolParams{Name: "update_order_note", Arguments: map[string]string{"orderId": "SO-1002", "note": "Hi"}})
		results <- result
	}()
	desk.ClickElement(dialogButton("yes"))
	result := <-results
	check(r, err)
	r.compare(`"untrusted"`, browser.Quote(result.StructuredContent))
}

func followReturns(r *reader) {
	s, addr := r.startServer(), freeAddr(r.T)
	r.export("STEPWELL_DATA=" + s.Data)
	r.dir = root
	r.standIn("bin/stepwell", "stepwell", "127.0.0.1:8430", addr)
	r.serve(strings.TrimSpace(r.take("go run"))+" -addr "+addr, "Returns desk")
	browser.Open(r, "http://"+addr)
	apitest.Eventually(r, "the app offers its flow", func() bool { return strings.Contains(string(s.Get("/api/pages").Body), "file_return") })
}
