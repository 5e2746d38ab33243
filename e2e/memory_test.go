package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/internal/wasitest"
)

// roomy is the size of a body or frame that is within its limit of bytes.
const roomy = 4*mebibyte - 1000

var mcpHeaders = []string{"Accept", "application/json, text/event-stream"}

func TestLargeRequestsAreRefusedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	c.Put("/api/triggers/in", `{"type":"webhook","flow":{"flowId":"echo"},"secret":"whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5"}`)
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	session, _, _ := strings.Cut(c.Do(http.MethodPost, "/signin", "token="+c.Token, form...).Header.Get("Set-Cookie"), ";")
	person := []string{"Authorization", "Bearer " + c.PageToken("shop", "ada")}
	for _, body := range []struct {
		limit, request string
		headers        []string
	}{
		{"API: A request's body", "POST /api/flows/echo/runs", nil},
		{"API: The body of a batch", "POST /api/batch", nil},
		{"Definitions: One flow, agent or entry", "POST /api/flows", nil},
		{"Assistant: The request that sends it", "POST /api/assistant/conversations/a/messages", person},
		{"Triggers: A webhook's payload", "POST /hooks/in", nil},
		{"MCP: A request's body", "POST /mcp", mcpHeaders},
		{"Console: The sign-in form", "POST /signin", form},
		{"Console: A form", "POST /design/edits", append(form, "Cookie", session)},
		{"Console: A form", "POST /new/tool", []string{"Content-Type", "multipart/form-data; boundary=b", "Cookie", session}},
	} {
		c.overAndFarOver(body.limit, body.request, "413", func(n int) error {
			return c.send(body.request, repeated(n, "--b\r\nContent-Disposition: form-data; name=module; filename=a\r\n\r\n", "x"), body.headers...)
		})
	}
	const readAhead = 4096 // what net/http does not count on a connection that it has used before
	for _, n := range []int{limittest.Number(t, "API: A request's line and headers") + readAhead, 16 * mebibyte} {
		c.withstands(fmt.Sprint("a header of ", n), "431", func() error { return c.send("GET /healthz", nil, "A", strings.Repeat("x", n)) })
	}
	c.withstands("a module just over its size", "larger than 32 MiB", func() error {
		return c.send("PUT /api/tools/w", map[string]any{"type": "wasi", "module": wasitest.Command{Size: limittest.Number(t, "Tools: A WASI module") + 1}.Bytes()})
	})
	c.withstands("a flood of a module", "413", func() error { return c.send("PUT /api/tools/w", repeated(flood, `{"type":"wasi","module":"`, "A")) })
}

// Each of these is within its limit of bytes, and far larger once it is decoded or followed.
func TestCrowdedAndDeepRequestsAreRefusedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	deep := limittest.Nested(roomy / 2)
	call := func(arguments string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":` + arguments + `}}`
	}
	c.Flow("strings", `{"flowKind":"workflow","inputSchema":{"items":{"type":"string"}},"entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	for _, r := range []struct{ what, request, body, says string }{
		{"a deep input", "POST /api/flows/echo/runs", `{"input":` + deep + `}`, "400"},
		{"a deep definition", "POST /api/flows", `{"name":"a","definition":` + deep + `}`, "depth"},
		{"deep arguments", "POST /mcp", call(deep), "400"},
		{"a batch of calls", "POST /mcp", crowded(roomy, "[…]", call("{}")), "the limit is 64"},
		{"wrong origins", "PUT /api/apps/a", crowded(roomy, `{"origins":[…]}`, "0"), "413"},
		{"as many wrong origins as fit", "PUT /api/apps/a", crowded(2_000_000, `{"origins":[…]}`, "0"), "422"},
		{"an empty script", "PUT /api/models/m", crowded(3_000_000, `{"provider":"scripted","script":[…]}`, "{}"), "422"},
		{"empty nodes", "POST /api/flows", crowded(3_000_000, `{"name":"a","definition":{"flowKind":"workflow","nodes":[…]}}`, "{}"), "the limit is 2000"},
		{"empty steps", "POST /api/flows", crowded(3_000_000, `{"name":"a","definition":{"flowKind":"page","app":"a","steps":[…]}}`, "{}"), "422"},
		{"an input that breaks its schema throughout", "POST /api/flows/strings/runs", crowded(2_000_000, `{"input":[…]}`, "0"), "want string"},
		{"a tool of numbers", "PUT /api/tools/w", crowded(40*mebibyte, `{"type":"wasi","inputSchema":[…]}`, "0"), "413"},
	} {
		c.withstands(r.what, r.says, func() error { return c.send(r.request, r.body, mcpHeaders...) })
	}

	for what, module := range wasitest.Boasts() {
		c.withstands("a module with a billion "+what, "422", func() error {
			return c.send("PUT /api/tools/w", map[string]any{"type": "wasi", "module": []byte(module)})
		})
	}
}

const chain, sideBySide, copied = `{"from":"n%d","to":"n%d"}`, `{"from":"n0","to":"n%[2]d"}`, `"type":"transform","value":"${input}"`

// many is a workflow of as many nodes as may be. All but the first have these fields.
func many(edge, node string) string {
	edges := make([]string, 1999)
	for i := range edges {
		edges[i] = fmt.Sprintf(edge, i, i+1)
	}
	return `{"flowKind":"workflow","entry":"n0","edges":[` + strings.Join(edges, ",") + `],
		"nodes":[` + strings.Replace(limittest.List(2000, `{"id":"n#",`+node+`}`), node, copied, 1) + `]}`
}

func TestWideFlowsOfLargeInputsAreStoppedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	c.Put("/api/tools/nap", map[string]any{"type": "wasi", "idempotent": true, "module": wasitest.Command{Sleep: 10 * time.Millisecond}.Bytes()})
	c.Flow("nap", oneNode(`"type":"wait","duration":"1h"`))
	c.Flow("naps", `{"flowKind":"composite","mode":"concurrent","flows":[`+limittest.List(100, `{"flowId":"nap"}`)+`]}`)
	for name, definition := range map[string]string{
		"tools":         many(sideBySide, `"type":"tool","tool":"nap","args":{"text":"${input}"}`),
		"grandchildren": many(sideBySide, `"type":"flow","flow":{"flowId":"naps"}`),
		"items":         oneNode(`"type":"forEach","items":"${lists.range(2000)}","input":"${input}","onFailure":"continue","flow":{"flowId":"nap"}`),
	} {
		if name != "grandchildren" && !limittest.Soaking {
			continue // each takes seconds, and all meet the same limit
		}
		c.Flow(name, definition)
		c.withstands("2,000 "+name+" at once", "LIMIT_EXCEEDED", func() error { return c.run(name, limittest.Pad(mebibyte, `"…"`)) })
	}
}

func TestWideFlowsOfLargeQuestionsAreStoppedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	c.Put("/api/tools/gated", map[string]any{"type": "wasi", "approval": "always", "module": wasitest.Command{}.Bytes()})
	c.Flow("choices", many(sideBySide, `"type":"human","inputType":"choice","prompt":"Which?","options":["${input}","none"]`))
	c.Flow("approvals", many(sideBySide, `"type":"tool","tool":"gated","args":{"text":"${input}"}`))
	for _, name := range []string{"choices", "approvals"} {
		c.withstands("2,000 "+name+" at once", "LIMIT_EXCEEDED", func() error { return c.run(name, limittest.Pad(mebibyte, `"…"`)) })
	}
}

func TestRunawayFlowsAreStoppedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	computes := func(expression string) string { return oneNode(`"type":"transform","value":"${` + expression + `}"`) }
	takes := func(schema string) string {
		return strings.Replace(computes("1"), "{", `{"inputSchema":`+schema+",", 1)
	}
	doubling := `"d0":{"type":"string"}`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
	}
	text := `"` + strings.Repeat("x", mebibyte) + `"`
	c.Put("/api/tools/small", map[string]any{"type": "wasi", "module": wasitest.Command{Memory: 128*mebibyte + 1}.Bytes()})
	c.Put("/api/tools/large", map[string]any{"type": "wasi", "module": wasitest.Command{Memory: flood}.Bytes()})
	for i, f := range []struct{ what, definition, input, says string }{
		{"a long expression", computes(strings.Repeat("1+", roomy/2) + "1"), "1", "422"},
		{"a deep expression", computes(limittest.Nested(4000)), "1", "64"},
		{"many expressions", computes(strings.Repeat("1}${", roomy/4) + "1"), "1", "16000"},
		{"nested loops", computes("lists.range(1000).all(a, lists.range(1000).all(b, lists.range(1000).all(c, true)))"), "1", "too much work"},
		{"a doubled text", computes("[input]" + strings.Repeat(".map(a, a + a)", 40)), text, "EXPRESSION_FAILED"},
		{"a doubled tree", computes("[1]" + strings.Repeat(".map(a, [a, a])", 40)), "1", "EXPRESSION_FAILED"},
		{"many long texts", computes("lists.range(2000).map(i, input + string(i))"), text, "EXPRESSION_FAILED"},
		{"a large schema", takes(crowded(mebibyte, `{"allOf":[…]}`, "{}")), "1", "larger than 256 KiB"},
		{"a crowded schema", takes(crowded(256<<10, `{"allOf":[…]}`, `{"type":"null"}`)), "1", "422"},
		{"a schema that doubles", takes(`{"$ref":"#/$defs/d40","$defs":{` + doubling + `}}`), "1", "422"},
		{"items with large results", oneNode(`"type":"forEach","items":"${lists.range(1000)}","input":"${input}","flow":{"flowId":"echo"}`), text, "LIMIT_EXCEEDED"},
		{"a chain of large results", many(chain, copied), text, "LIMIT_EXCEEDED"},
		{"large results side by side", many(sideBySide, copied), text, "LIMIT_EXCEEDED"},
		{"a module just over its memory", oneNode(`"type":"tool","tool":"small"`), "1", "TOOL_LIMIT"},
		{"a module far over its memory", oneNode(`"type":"tool","tool":"large"`), "1", "TOOL_LIMIT"},
	} {
		c.withstands(f.what, f.says, func() error {
			if err := c.send("POST /api/flows", fmt.Sprintf(`{"name":"f%d","definition":%s}`, i, f.definition)); err != nil {
				return err
			}
			return c.run(fmt.Sprint("f", i), f.input)
		})
	}
}

func TestLargeFramesAreRefusedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	token := c.PageToken("shop", "ada")
	connect := func() *tabtest.Tab { return tabtest.Connect(t, c.URL, "shop", token, "tab") }
	for limit, open := range map[string]func() *tabtest.Tab{
		"Socket: The hello": func() *tabtest.Tab { return tabtest.Dial(t, c.URL, tabtest.Origin) },
		"Socket: A frame":   connect,
	} {
		c.overAndFarOver(limit, "socket", "4413", func(n int) error {
			tab := open()
			go func() {
				if frame, err := tab.Conn.Writer(t.Context(), websocket.MessageText); err == nil {
					_, _ = io.Copy(frame, repeated(n, "{}", " ")) // the server may hang up first
					_ = frame.Close()
				}
			}()
			return fmt.Errorf("%d", int(tab.AwaitClose().Code))
		})
	}
	for _, f := range []struct{ what, frame, says string }{
		{"a deep receipt", `{"type":"receipt","id":"r","receipt":` + limittest.Nested(roomy/2) + `}`, "4400"},
		{"a receipt of empty steps", crowded(roomy, `{"type":"receipt","id":"r","receipt":{"id":"r","flow":{"steps":[…]}}}`, "{}"), "rejected: receipt holds more than"},
		{"a catalogue of empty tools", crowded(roomy, `{"type":"catalogue","catalogue":{"tools":[…]}}`, "{}"), "4413"},
		{"a description of empty records", crowded(roomy, `{"type":"result","id":"r","description":{"records":[…]}}`, "{}"), "4413"},
		{"a catalogue of nulls", crowded(roomy, `{"type":"catalogue","catalogue":{"tools":[…]}}`, "null"), "4413"},
	} {
		c.withstands(f.what, f.says, func() error { return connect().Try(f.frame) })
	}
	c.withstands("many tabs at once, each with a large catalogue of its own", "1013", func() error {
		tabs, refusals, label := make([]*tabtest.Tab, 50), make([]error, 50), strings.Repeat("x", roomy)
		for i := range tabs {
			tabs[i] = tabtest.Connect(t, c.URL, "shop", token, strconv.Itoa(i))
		}
		var sending sync.WaitGroup
		for i, tab := range tabs {
			sending.Go(func() {
				refusals[i] = tab.Try(fmt.Sprintf(`{"type":"catalogue","catalogue":{"tools":[{"id":"a%d","label":"%s"}]}}`, i, label))
			})
		}
		sending.Wait()
		return errors.Join(refusals...)
	})
}

func TestLargeAnswersAreRefusedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	var answer atomic.Value // a func(http.ResponseWriter)
	gives := func(status int, kind string, n int, prefix, piece string) {
		answer.Store(func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", kind)
			w.WriteHeader(status)
			_, _ = io.Copy(w, repeated(n, prefix, piece))
		})
	}
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { answer.Load().(func(http.ResponseWriter))(w) }))
	t.Cleanup(mock.Close)
	c.Agent("clerk", "")
	c.Flow("ask", agenttest.Direct("clerk"))
	for _, kind := range []string{"http", "mcp"} {
		c.Put("/api/tools/"+kind, map[string]any{"type": kind, "url": mock.URL, "idempotent": true})
	}
	c.Flow("http", oneNode(`"type":"tool","tool":"http"`))
	c.Flow("mcp", oneNode(`"type":"tool","tool":"mcp/any"`))
	const stream, whole = "text/event-stream", "application/json"
	c.overAndFarOver("Tools: One result", "HTTP", "TOOL_LIMIT", func(n int) error { gives(200, whole, n, "", "x"); return c.run("http", "{}") })
	for _, kind := range []string{stream, whole} {
		c.withstands("a flood of "+kind+" from an MCP server", "16 MiB", func() error { gives(200, kind, flood, "data: ", "x"); return c.run("mcp", "{}") })
	}

	words := strings.Repeat("word ", 200)
	for provider, chunks := range map[string][2]string{
		"openai": {"", `data: {"choices":[{"delta":{"content":"` + words + `"}}]}` + "\n\n"},
		"anthropic": {"event: content_block_start\n" + `data: {"type":"content_block_start","content_block":{"type":"text"}}` + "\n\n",
			"event: content_block_delta\n" + `data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"` + words + `"}}` + "\n\n"},
	} {
		c.Put("/api/models/default", map[string]any{"provider": provider, "model": "m", "baseUrl": mock.URL + "/v1", "apiKey": "k"})
		c.overAndFarOver("Models: One response", provider, "larger than 64 MiB", func(n int) error { gives(200, stream, n, chunks[0], chunks[1]); return c.run("ask", "{}") })
		c.withstands("one endless line from "+provider, "MODEL_UNAVAILABLE", func() error { gives(200, stream, flood, "data: ", "x"); return c.run("ask", "{}") })
		c.withstands("endless JSON from "+provider, "MODEL_UNAVAILABLE", func() error { gives(200, whole, flood, `"`, "x"); return c.run("ask", "{}") })
		c.withstands("an endless error from "+provider, "MODEL_REJECTED", func() error { gives(400, whole, flood, `"`, "x"); return c.run("ask", "{}") })
	}
}

func TestLargeFilesAreRefusedUnderAMemoryCap(t *testing.T) {
	c := startCapped(t)
	command := func(stdin io.Reader, args ...string) error {
		cmd := c.process.Command(args...)
		cmd.Stdin = stdin
		out, err := cmd.CombinedOutput()
		t.Logf("the command's peak was %d MiB", cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
		return limittest.ErrorIf(err != nil, string(out))
	}
	c.overAndFarOver("Files: One file", "the CLI", "larger than 16 MiB", func(n int) error { return command(repeated(n, "a: ", "x"), "validate", "-") })
	c.overAndFarOver("Runs: An input", "the CLI", "4 MiB", func(n int) error {
		return command(io.MultiReader(repeated(n-1, `"`, "x"), strings.NewReader(`"`)), "run", "echo", "--input", "-")
	})
	aliases, merges := "k0: &k0 [ha]\n", "k0: &k0 {a: 1}\n"
	for i := range 30 {
		below := limittest.List(9, fmt.Sprint("*k", i))
		aliases += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i+1, below)
		merges += fmt.Sprintf("k%d: &k%[1]d {<<: [%s]}\n", i+1, below)
	}
	marks := limittest.Number(t, "Files: Lines, commas, list dashes and opening brackets")
	for _, f := range []struct{ what, text, says string }{
		{"aliases of aliases", aliases, "with any aliases expanded"},
		{"merges of merges", merges, "with any aliases expanded"},
		{"deep YAML", "a: " + strings.Repeat("[", marks), "depth"},
		{"deep JSON", limittest.Nested(9000), "nests more than 64"},
		{"just too many values", "a: [" + limittest.List(marks+1, "0") + "]", "more than 1000000"},
		{"as many values as fit", "a: {" + limittest.List(marks-1, "k#: 0") + "}", "larger than 4 MiB"},
		{"far too many values", crowded(16*mebibyte, "a: […]", "0"), "more than 1000000"},
	} {
		c.withstands("a file of "+f.what, f.says, func() error { return command(strings.NewReader(f.text), "validate", "-") })
	}
}
