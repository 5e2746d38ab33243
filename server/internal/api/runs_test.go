package api_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

const (
	doubling = `{"flowKind": "workflow", "entry": "a", "inputSchema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}},
		"nodes": [{"id": "a", "type": "transform", "value": "${input.n * 2}"}]}`
	choosing = `{"flowKind": "workflow", "entry": "a", "outputs": "${nodes.a.output.value}",
		"nodes": [{"id": "a", "type": "human", "inputType": "choice", "prompt": "Which?", "options": ["red", "blue"]}]}`
)

func giving(value string) string {
	return `{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "transform", "value": ` + value + `}]}`
}

// release saves a definition, and publishes it as the active version.
func release(s *nodetest.Server, name, version, definition string) {
	s.T.Helper()
	body := fmt.Sprintf(`{"name": %q, "definition": %s}`, name, definition)
	if current := s.Do("GET", "/api/flows/"+name, nil); current.Status == http.StatusOK {
		s.Do("PUT", "/api/flows/"+name, body, "If-Match", current.Header.Get("ETag")).Want(200)
	} else {
		s.Do("POST", "/api/flows", body).Want(201)
	}
	s.Do("POST", "/api/flows/"+name+"/versions", map[string]string{"version": version}).Want(201)
}

// park starts a run that asks, and returns the paths of the run and of its response.
func park(s *nodetest.Server, flow, body string) (run, response string) {
	s.T.Helper()
	run = s.Do("POST", "/api/flows/"+flow+"/runs?wait=30s", body).Want(200).Header.Get("Location")
	return run, run + "/inputs/" + s.Get(run+"/inputs").Field("value.0.id").String() + "/response"
}

func wantField(t *testing.T, response apitest.Response, path, want string) {
	t.Helper()
	if got := response.Field(path).Raw; got != want {
		t.Errorf("%s is %s, want %s in %s", path, got, want, response.Body)
	}
}

func TestStartingARun(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "double", "1.0.0", doubling)
	const path = "/api/flows/double/runs"
	waited := s.Do("POST", path+"?wait=30s", `{"input": {"n": 4}}`).Want(200)
	wantField(t, waited, "[status,flowVersion,input,output,steps.0.key,steps.0.status]", `["Succeeded","1.0.0",{"n":4},8,"a","Succeeded"]`)

	first := s.Do("POST", path, `{"input": {"n": 1}}`, "Idempotency-Key", "k").Want(202)
	wantField(t, s.Do("POST", path, `{"input": {"n": 1}}`, "Idempotency-Key", "k").Want(202), "id", first.Field("id").Raw)
	wantField(t, s.Get(first.Header.Get("Location")+"?wait=30s"), "output", "2")
	s.Do("POST", path, `{"input": {"n": 2}}`, "Idempotency-Key", "k").Want(422)

	wantField(t, s.Do("POST", path, `{"input": {"n": "x"}}`).Want(422), "errors.0.path", `"input.n"`)
	wantField(t, s.Do("POST", path, `{"input": {"n": 1}, "subject": {"app": "nope", "user": "u"}}`).Want(422), "errors.0.path", `"subject.app"`)
	s.Do("POST", path, nil).Want(422)
	s.Do("POST", path+"?wait=1h", `{"input": {"n": 1}}`).Want(422)
	s.Do("POST", path, `{"input": {"n": 1}, "draft": true, "version": "1.0.0"}`).Want(422)
	s.Do("POST", path, `{"input": {"n": 1}, "version": "9.0.0"}`).Want(404)
	s.Do("POST", "/api/flows/nope/runs", `{}`).Want(404)
	s.As(s.NewToken("operator")).Do("POST", path, `{"input": {"n": 1}, "draft": true}`).Want(403)
	wantField(t, s.Get("/api/flowRuns"), "value.#", "2")

	wantField(t, s.Do("POST", path+"?wait=30s", `{"input": {"n": 1}, "draft": true}`).Want(200), "[output,flowVersion]", "[2]")
}

func TestAWaitingRunKeepsWhatItPinned(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "inner", "1.0.0", giving(`"old"`))
	release(s, "ask", "1.0.0", choosing)
	release(s, "outer", "1.0.0", `{"flowKind": "composite", "mode": "sequential", "flows": [{"flowId": "ask"}, {"flowId": "inner"}]}`)
	run, response := park(s, "outer", `{}`)
	release(s, "inner", "2.0.0", giving(`"new"`))
	release(s, "outer", "2.0.0", giving(`"newer"`))
	s.Restart()
	s.Do("DELETE", "/api/flows/inner", nil).Want(409)
	s.Do("POST", response, `{"value": "red"}`).Want(202)
	wantField(t, s.Get(run+"?wait=30s"), "[flowVersion,output]", `["1.0.0","old"]`)
	s.Do("DELETE", "/api/flows/inner", nil).Want(204)
	s.Do("DELETE", "/api/flows/outer", nil).Want(204)
	wantField(t, s.Get(run), "output", `"old"`)
}

func TestAnswersOverHTTP(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "ask", "1.0.0", choosing)
	run, response := park(s, "ask", `{}`)
	for _, wrong := range []string{`{"value": "green"}`, `{"value": true}`, `{"value": null}`, `{}`} {
		s.Do("POST", response, wrong).Want(422)
	}
	wantField(t, s.Get("/api/inputs"), "value.#.[status,prompt,options]", `[["open","Which?",["red","blue"]]]`)

	statuses := make([]int, 20)
	var racers sync.WaitGroup
	for i := range statuses {
		racers.Go(func() {
			answer, _ := s.Try("POST", response, `{"value": "blue"}`)
			statuses[i] = answer.Status
		})
	}
	racers.Wait()
	if slices.Sort(statuses); !slices.Equal(statuses, append([]int{202}, slices.Repeat([]int{409}, 19)...)) {
		t.Errorf("the answers got %v", statuses)
	}
	wantField(t, s.Get(run+"?wait=30s"), "output", `"blue"`)
	s.Do("POST", response, `{"value": "red"}`).Want(409)
	wantField(t, s.Get(run+"/inputs"), "value.0.[status,answer.by]", `["answered","admin"]`)
	wantField(t, s.Get("/api/inputs"), "value", "[]")
}

func TestAPageTokenReachesOnlyItsUsersQuestions(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("desk", "https://desk.example")
	release(s, "ask", "1.0.0", strings.Replace(choosing, `"prompt"`, `"assignees": ["boss"], "prompt"`, 1))
	run, response := park(s, "ask", `{"subject": {"app": "desk", "user": "ann"}}`)
	ann, boss := s.As(s.PageToken("desk", "ann")), s.As(s.PageToken("desk", "boss"))
	wantField(t, ann.Get("/api/inputs"), "value", "[]")
	wantField(t, ann.Get(run+"/inputs"), "value", "[]")
	ann.Do("POST", response, `{"value": "red"}`).Want(404)
	ann.Do("GET", run, nil).Want(403)
	wantField(t, boss.Get("/api/inputs"), "value.#", "1")
	wantField(t, boss.Do("POST", response, `{"value": "red"}`).Want(202), "answer.by", `"user:desk/boss"`)
}

func TestAUserWhoTakesATokensNameGetsNoneOfItsQuestions(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("desk", "https://desk.example")
	staff := s.As(s.Do("POST", "/api/tokens", `{"name": "finance", "role": "operator"}`).Want(201).Field("token").Str)
	release(s, "ask", "1.0.0", strings.Replace(choosing, `"prompt"`, `"assignees": ["finance"], "prompt"`, 1))
	_, response := park(s, "ask", `{"subject": {"app": "desk", "user": "ann"}}`)
	namesake := s.As(s.PageToken("desk", "finance"))
	wantField(t, namesake.Get("/api/inputs"), "value", "[]")
	namesake.Do("POST", response, `{"value": "red"}`).Want(404)
	wantField(t, staff.Do("POST", response, `{"value": "red"}`).Want(202), "answer.by", `"finance"`)
}

func TestCancelAndRetryOverHTTP(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "ask", "1.0.0", choosing)
	run, response := park(s, "ask", `{}`)
	s.Do("POST", run+"/retry", nil).Want(409)
	wantField(t, s.Do("POST", run+"/cancel", nil).Want(200), "[status,error.message]", `["Cancelled","admin cancelled the run"]`)
	s.Do("POST", run+"/cancel", nil).Want(200)
	s.Do("POST", response, `{"value": "red"}`).Want(409)
	for range 2 {
		wantField(t, s.Do("POST", run+"/retry?wait=30s", nil, "Idempotency-Key", "k").Want(200), "status", `"WaitingForInput"`)
	}
	wantField(t, s.Get(run+"/inputs"), "value.#.status", `["cancelled","open"]`)
	s.Do("POST", "/api/flowRuns/nope/cancel", nil).Want(404)
}

func TestListingRuns(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("desk", "https://desk.example")
	release(s, "one", "1.0.0", giving("1"))
	release(s, "ask", "1.0.0", choosing)
	release(s, "both", "1.0.0", `{"flowKind": "composite", "mode": "sequential", "flows": [{"flowId": "one"}, {"flowId": "ask"}]}`)
	early := s.Do("POST", "/api/flows/one/runs?wait=30s", `{}`).Want(200).Field("createdAt").Time()
	time.Sleep(5 * time.Millisecond)
	parent := s.Do("POST", "/api/flows/both/runs?wait=30s", `{"subject": {"app": "desk", "user": "ann"}}`).Want(200).Field("id").String()
	between := url.QueryEscape(early.Add(2 * time.Millisecond).Format(time.RFC3339Nano))
	for query, want := range map[string]string{
		"":                                     `["ask","one","both","one"]`,
		"topLevel=true":                        `["both","one"]`,
		"flowId=one":                           `["one","one"]`,
		"status=WaitingForInput":               `["ask","both"]`,
		"parentId=" + parent:                   `["ask","one"]`,
		"flowId=ask&status=WaitingForInput":    `["ask"]`,
		"flowId=one&status=Succeeded&app=desk": `["one"]`,
		"app=desk&user=ann":                    `["ask","one","both"]`,
		"app=desk&user=bob":                    `[]`,
		"since=" + between:                     `["ask","one","both"]`,
		"until=" + between:                     `["one"]`,
	} {
		wantField(t, s.Get("/api/flowRuns?"+query), "value.#.flowId", want)
	}
	next := s.Get("/api/flowRuns?status=WaitingForInput&limit=1").Field("nextLink").String()
	wantField(t, s.Get(next), "[value.#.flowId,nextLink]", `[["both"]]`)
}

func TestEventsArePushedAndResumeFromTheLastID(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "ask", "1.0.0", choosing)
	run, response := park(s, "ask", `{}`)
	request, _ := http.NewRequest("GET", s.URL+run+"/events", nil)
	request.Header = http.Header{"Authorization": {"Bearer " + s.Token}, "Last-Event-Id": {"2"}}
	stream, err := s.HTTP.Do(request)
	if err != nil || stream.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatal(stream, err)
	}
	defer stream.Body.Close()
	var pushed []string
	id := ""
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if text, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
			id = text
		} else if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			if pushed = append(pushed, data); gjson.Get(data, "id").Raw != id {
				t.Errorf("%s came as id %s", data, id)
			}
			if gjson.Get(data, "type").Str == "run.waiting" {
				s.Do("POST", response, `{"value": "red"}`).Want(202)
			}
		}
	}
	wantField(t, s.Get(run+"/eventHistory?after=2"), "value", "["+strings.Join(pushed, ",")+"]")
	wantField(t, s.Get(s.Get(run+"/eventHistory?limit=2").Field("nextLink").String()), "value.#.id", "[3,4]")
	wantField(t, s.Get(run), "[status,lastEventId]", `["Succeeded",`+id+`]`)
	s.Do("GET", run+"/events", nil, "Last-Event-ID", id).Want(204)
	s.Do("GET", "/api/flowRuns/nope/events", nil).Want(404)
}

func TestASubmissionIsAWorkItemWithItsRun(t *testing.T) {
	s := nodetest.Start(t)
	release(s, "double", "1.0.0", doubling)
	s.Do("PUT", "/api/entries/twice", `{"binding": {"kind": "flow", "id": "double"}, "fields": [{"name": "n", "type": "integer", "required": true}]}`)
	const path = "/api/entries/twice/submissions?wait=30s"
	s.Do("POST", path, `{"input": {"n": 2}}`).Want(409)
	s.Do("POST", "/api/entries/twice/publish", nil).Want(200)
	s.Do("POST", path, `{"input": {"n": "two"}}`).Want(422)
	item := s.Do("POST", path, `{"input": {"n": 2}}`, "Idempotency-Key", "k").Want(200)
	wantField(t, item, "[entry,status,input,output,submittedBy]", `["twice","Succeeded",{"n":2},4,"admin"]`)
	wantField(t, s.Do("POST", path, `{"input": {"n": 2}}`, "Idempotency-Key", "k"), "id", item.Field("id").Raw)
	wantField(t, s.Get(item.Header.Get("Location")), "output", "4")
	wantField(t, s.Get("/api/flowRuns"), "value.#.id", "["+item.Field("runId").Raw+"]")
	wantField(t, s.Get("/api/workItems?entry=twice&status=Succeeded"), "value.#", "1")
	wantField(t, s.Get("/api/workItems?status=Failed"), "value", "[]")
}
