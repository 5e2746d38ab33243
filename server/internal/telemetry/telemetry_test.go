package telemetry_test

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.uber.org/goleak"
	"google.golang.org/protobuf/proto"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			_ = os.Unsetenv(name) // the SDK would take up a developer's own settings
		}
	}
	goleak.VerifyTestMain(m)
}

const traceID = "0af7651916cd43dd8448eb211c80319c"

// work runs a child flow with an agent and a page step, after a question that outlasts a restart.
func work(s *nodetest.Server) {
	s.PutApp("shop", tabtest.Origin)
	lab := agenttest.New(s.Client, "openai")
	lab.Agent("clerk", "", modeltest.Say("confidential"))
	lab.Flow("inner", `{"flowKind":"workflow","entry":"a","edges":[{"from":"a","to":"b"}],"nodes":[
		{"id":"a","type":"agent","agent":"clerk"},{"id":"b","type":"page","action":"save"}]}`)
	lab.Flow("outer", `{"flowKind":"workflow","entry":"a","edges":[{"from":"a","to":"b"}],"nodes":[
		{"id":"a","type":"human","inputType":"confirmation","prompt":"confidential"},{"id":"b","type":"flow","flow":{"flowId":"inner"}}]}`)
	run := "/api/flowRuns/" + s.Do(http.MethodPost, "/api/flows/outer/runs?wait=30s", `{"input":{"prompt":"confidential"},"subject":{"app":"shop","user":"ada"}}`,
		"traceparent", "00-"+traceID+"-b7ad6b7169203331-01").Want(http.StatusOK).Field("id").Str
	s.Restart()
	tab := tabtest.Connect(s.T, s.URL, "shop", s.PageToken("shop", "ada"), "tab-1", "save")
	s.Do(http.MethodPost, run+"/inputs/"+s.Get("/api/inputs").Field("value.0.id").Str+"/response", `{"value":true}`).Want(http.StatusAccepted)
	steps := []page.StepReport{{Index: 1, Action: "click", Status: page.Done, Ms: 2}, {Index: 2, Action: "close", Status: page.Skipped}}
	tab.Answer(tab.Await(wire.Call), page.Receipt{ID: "r1", OK: true, Action: "save", Ms: 3, Flow: &page.FlowReport{Completed: 2, Total: 2, Steps: steps}})
	agenttest.Holds(s.T, string(s.Get(run+"/events").Body), "run.succeeded")
}

func TestOneTraceLeadsFromTheRequestToThePageStepAndHoldsNoContent(t *testing.T) {
	var mu sync.Mutex
	spans := map[string]*tracepb.Span{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data tracepb.TracesData
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("X-Key") != "a b" || strings.Contains(string(body), "confidential") {
			t.Errorf("%s got %q: %v", r.URL, body, err)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			if hex.EncodeToString(span.TraceId) == traceID {
				spans[string(span.SpanId)] = span
			}
		}
	}))
	t.Cleanup(collector.Close)
	s := nodetest.Start(t, nodetest.Env(map[string]string{"STEPWELL_OTLP_HEADERS": "x-key=a%20b"}), func(c *node.Config) { c.OTLPEndpoint, c.TraceRatio = collector.URL, 1 })
	work(s)
	s.Do(http.MethodGet, "/signin/confidential", nil)
	s.Restart()

	mu.Lock()
	defer mu.Unlock()
	var paths []string
	for _, span := range spans {
		path := span.Name
		for outer := spans[string(span.ParentSpanId)]; outer != nil; outer = spans[string(outer.ParentSpanId)] {
			path = outer.Name + " > " + path
		}
		if paths = append(paths, path); span.Name == "turn clerk" {
			agenttest.Holds(t, span.String(), "gen_ai.usage.input_tokens", "m-1")
		}
	}
	const run = "POST /api/flows/{id}/runs > run outer"
	const inner = run + " > flow inner > run inner"
	slices.Sort(paths)
	agenttest.Equal(t, strings.Join(paths, "\n"), strings.Join([]string{
		"POST /api/flows/{id}/runs", run, run + " > flow inner", inner, inner + " > agent clerk", inner + " > agent clerk > turn clerk",
		inner + " > page save", inner + " > page save > tab save", inner + " > page save > tab save > step click", run + " > human",
	}, "\n"))
}

func TestMetricsNeedAViewerAndCountTheWork(t *testing.T) {
	agenttest.Holds(t, nodetest.Start(t).Do(http.MethodGet, "/metrics", nil).Want(http.StatusNotFound).Field("detail").Str, "--metrics")
	s := nodetest.Start(t, func(c *node.Config) { c.Metrics = true })
	work(s)
	s.Do(http.MethodPost, "/api/flows/outer/runs?wait=30s", nil).Want(http.StatusOK)
	s.As("").Do(http.MethodGet, "/metrics", nil).Want(http.StatusUnauthorized)
	s.As(s.PageToken("shop", "ada")).Do(http.MethodGet, "/metrics", nil).Want(http.StatusForbidden)
	agenttest.Holds(t, string(s.As(s.NewToken("viewer")).Get("/metrics").Body),
		`stepwell_runs{status="WaitingForInput"} 1`, `stepwell_runs{status="Pending"} 0`, `stepwell_runs_started_total 2`,
		`stepwell_run_duration_seconds_count{event="run.succeeded"} 2`, `stepwell_steps_started_total{kind="turn"} 1`,
		`stepwell_model_turn_duration_seconds_count{model="default",outcome="ok"} 1`, `stepwell_model_tokens_total{direction="input",model="default"}`,
		`stepwell_http_request_duration_seconds_count{code="200",route="POST /api/flows/{id}/runs"} 1`, "stepwell_tabs 1", "go_goroutines")
}

func TestMetricsOutlastTheDatabaseButNotTheirToken(t *testing.T) {
	s := nodetest.Start(t, func(c *node.Config) { c.Metrics = true })
	issued := s.Do(http.MethodPost, "/api/tokens", `{"role":"viewer"}`).Want(http.StatusCreated)
	scraper, revoked, stranger := s.As(s.NewToken("viewer")), s.As(issued.Field("token").Str), s.As(s.NewToken("viewer"))
	agenttest.Holds(t, string(scraper.Get("/metrics").Body), "stepwell_database_up 1")
	revoked.Get("/metrics")
	s.Do(http.MethodDelete, "/api/tokens/"+issued.Field("id").Str, nil).Want(http.StatusNoContent)
	revoked.Do(http.MethodGet, "/metrics", nil).Want(http.StatusUnauthorized)

	if err := s.Node.DB.Close(); err != nil {
		t.Fatal(err)
	}
	agenttest.Holds(t, string(scraper.Get("/metrics").Body), "stepwell_database_up 0", "go_goroutines", "stepwell_http_request_duration_seconds_count")
	for _, other := range []apitest.Client{revoked, stranger, s.As("")} {
		if got := other.Do(http.MethodGet, "/metrics", nil); got.Status == http.StatusOK {
			t.Errorf("token %q was served with nothing to check it against", other.Token)
		}
	}
}
