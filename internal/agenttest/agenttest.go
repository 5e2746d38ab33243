// Package agenttest sets up agents and flows on a server through its HTTP API,
// with a local provider that gives each agent's answers.
package agenttest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// Key is the API key of the default model.
const Key = "sk-test-0123456789"

// Lab is a server whose default model is Provider.
type Lab struct {
	apitest.Client
	Provider *modeltest.Server

	mu      sync.Mutex
	answers map[string]func(modeltest.Request) modeltest.Reply
}

// New gives the client's server a default model in the wire format of provider.
func New(client apitest.Client, provider string) *Lab {
	l := &Lab{Client: client, answers: map[string]func(modeltest.Request) modeltest.Reply{}}
	l.Provider = modeltest.Start(client.T, func(req modeltest.Request) modeltest.Reply {
		l.mu.Lock()
		answer := l.answers[agentOf(req)]
		l.mu.Unlock()
		if answer == nil {
			return modeltest.Reply{Status: http.StatusBadRequest, Text: "the test has no answers for " + agentOf(req)}
		}
		return answer(req)
	})
	profile := map[string]any{"provider": provider, "model": "m-1", "baseUrl": l.Provider.URL + "/v1", "apiKey": Key}
	if provider == "openai" {
		profile["embeddingModel"] = "e-1"
	}
	l.Put("/api/models/default", profile)
	return l
}

// EachProvider runs a test in parallel for both wire formats.
func EachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	t.Parallel()
	for _, provider := range []string{"openai", "anthropic"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}

// agentOf tells who is speaking from the instructions that Agent gives.
func agentOf(req modeltest.Request) string {
	if rest, ok := strings.CutPrefix(req.System, "I am "); ok {
		name, _, _ := strings.Cut(rest, ".")
		return name
	}
	return "router"
}

// Put creates or replaces a resource.
func (l *Lab) Put(path string, body any) {
	l.T.Helper()
	if response := l.Do(http.MethodPut, path, body); response.Status != http.StatusCreated {
		response.Want(http.StatusOK)
	}
}

// Agent defines an agent that gives the replies in order, and the last one from
// then on. Fields are more members of its JSON, such as `"tools":["ask"]`.
func (l *Lab) Agent(name, fields string, replies ...modeltest.Reply) {
	l.T.Helper()
	l.Put("/api/agents/"+name, fmt.Sprintf(`{"instructions":"I am %s.","description":"The %[1]s."%s}`, name, strings.TrimSuffix(","+fields, ",")))
	if len(replies) > 0 {
		l.Answers(name, modeltest.InTurn(replies...))
	}
}

// Answers sets how the provider answers an agent, or the "router" of a routing flow.
func (l *Lab) Answers(agent string, answer func(modeltest.Request) modeltest.Reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.answers[agent] = answer
}

// Sent returns the turns that the provider received for an agent.
func (l *Lab) Sent(agent string) []modeltest.Request {
	return slices.DeleteFunc(l.Provider.Requests(), func(req modeltest.Request) bool { return agentOf(req) != agent })
}

// Flow creates and publishes a flow.
func (l *Lab) Flow(name, definition string) {
	l.T.Helper()
	l.Do(http.MethodPost, "/api/flows", fmt.Sprintf(`{"name":%q,"description":"The %[1]s flow.","definition":%s}`, name, definition)).Want(http.StatusCreated)
	l.Do(http.MethodPost, "/api/flows/"+name+"/versions", `{"version":"1.0.0"}`).Want(http.StatusCreated)
}

// Direct is the definition of a direct flow.
func Direct(agent string) string {
	return fmt.Sprintf(`{"flowKind":"direct","target":{"kind":"agent","id":%q}}`, agent)
}

// Team is the definition of an orchestration; pattern holds the members of that object.
func Team(pattern string, participants ...string) string {
	names, _ := json.Marshal(participants) // strings always encode
	return fmt.Sprintf(`{"flowKind":"orchestration","participants":%s,"pattern":{%s}}`, names, pattern)
}

// Run is a run as it was last seen.
type Run struct {
	apitest.Response
	ID  string
	lab *Lab
}

// Run starts a flow with a prompt, and waits until it ends or asks.
func (l *Lab) Run(flow, prompt string) Run {
	l.T.Helper()
	return l.Start(flow, map[string]any{"input": map[string]string{"prompt": prompt}}).Settle()
}

// Start starts a flow with the given request.
func (l *Lab) Start(flow string, request any) Run {
	l.T.Helper()
	response := l.Do(http.MethodPost, "/api/flows/"+flow+"/runs", request).Want(http.StatusAccepted)
	return Run{response, response.Field("id").Str, l}
}

// Path is the run's address in the API.
func (r Run) Path() string { return "/api/flowRuns/" + r.ID }

// Settle waits until the run has ended, or has parked with a question open.
func (r Run) Settle() Run {
	r.lab.T.Helper()
	apitest.Eventually(r.lab.T, "the run ends or asks", func() bool {
		r.Response = r.lab.Get(r.Path())
		status := r.Field("status").Str
		return r.Field("endedAt").Exists() || status == "WaitingForInput" && r.Question().Exists()
	})
	return r
}

// Question returns the run's first open input request.
func (r Run) Question() gjson.Result {
	return r.lab.Get(r.Path() + "/inputs").Field(`value.#(status=="open")`)
}

// Answer answers the first open question, and settles.
func (r Run) Answer(value any) Run {
	r.lab.T.Helper()
	r.lab.Do(http.MethodPost, r.Path()+"/inputs/"+r.Question().Get("id").Str+"/response", map[string]any{"value": value}).Want(http.StatusAccepted)
	return r.Settle()
}

// Retry retries the run, and settles.
func (r Run) Retry() Run {
	r.lab.T.Helper()
	r.lab.Do(http.MethodPost, r.Path()+"/retry", nil).Want(http.StatusAccepted)
	return r.Settle()
}

// Events returns the data of the run's events of one type, as a JSON array.
func (r Run) Events(eventType string) gjson.Result {
	return r.lab.Get(r.Path() + "/eventHistory?limit=1000").Field(fmt.Sprintf(`value.#(type==%q)#.data`, eventType))
}

// Has fails the test unless the run has this JSON at a gjson path.
func (r Run) Has(path, want string) Run {
	r.lab.T.Helper()
	if got := r.Field(path).Raw; got != want {
		r.lab.T.Errorf("%s is %s, want %s; the run is %s with %s%s", path, got, want, r.Field("status"), r.Field("output"), r.Field("error"))
	}
	return r
}

// Err returns the code and message of the run's failure, and nil if it has none.
func (r Run) Err() error {
	if !r.Field("error").Exists() {
		return nil
	}
	return fmt.Errorf("%s %s", r.Field("error.code"), r.Field("error.message"))
}

// Fails fails the test unless the run failed with this code, and a message that holds says.
func (r Run) Fails(code, says string) Run {
	r.lab.T.Helper()
	if r.Field("error.code").Str != code || !strings.Contains(r.Field("error.message").Str, says) {
		r.lab.T.Errorf("the run is %s with %s%s, want %s saying %q", r.Field("status"), r.Field("output"), r.Field("error"), code, says)
	}
	return r
}

// Equal fails the test unless got and want print the same.
func Equal(t testing.TB, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

// Holds fails the test unless text holds each of the parts.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from\n%s", part, text)
		}
	}
}
