package mcp_test

import (
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"testing"
)

const twoSteps = `"flowKind": "workflow", "entry": "a", "edges": [{"from": "a", "to": "b"}], "outputs": "done",
	"nodes": [{"id": "a", "type": "transform", "value": 1}, {"id": "b", "type": "wait", "duration": "100ms"}]`

// The suite asks for tools of certain names, which are ordinary published flows here.
var conformanceFlows = map[string]string{
	"test_simple_text":        `{` + twoSteps + `}`,
	"test_tool_with_progress": `{` + twoSteps + `}`,
	"test_error_handling":     `{"flowKind": "workflow", "entry": "no", "nodes": [{"id": "no", "type": "fail", "message": "It never works."}]}`,
	"json_schema_2020_12_tool": `{` + twoSteps + `, "inputSchema": {
		"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object", "additionalProperties": false,
		"$defs": {"address": {"type": "object", "properties": {"city": {"type": "string"}}}},
		"properties": {"address": {"$ref": "#/$defs/address"}}}}`,
}

func TestTheConformanceScenariosThatApplyPass(t *testing.T) {
	w := start(t)
	for name, definition := range conformanceFlows {
		w.publish(name, definition)
	}
	// The suite cannot send a token, so a proxy adds one and leaves Host and Origin alone.
	server, _ := url.Parse(w.URL)
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: bearer{w.HTTP.Transport, w.NewToken("operator")},
		ErrorLog:  log.New(t.Output(), "", 0),
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(server); r.Out.Host = r.In.Host },
	})
	defer proxy.Close()

	output, err := exec.CommandContext(t.Context(), "node", "--import", "./testdata/node20.mjs",
		"../../../node_modules/@modelcontextprotocol/conformance/dist/index.js",
		"server", "--url", proxy.URL+"/mcp", "--suite", "all", "--expected-failures", "testdata/not-applicable.yaml").CombinedOutput()
	_, summary, ran := strings.Cut(string(output), "=== SUMMARY ===")
	if err != nil || !ran {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Log(summary)
}
