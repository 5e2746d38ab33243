package console_test

import (
	"net/http"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
)

func TestATriggersFormShowsAndSavesEachOfItsFields(t *testing.T) {
	lab, v := authoringServer(t)
	lab.PutApp("desk", "https://desk.example.com")
	lab.Flow("tick", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	v.submit("/new/trigger", "type", "interval", "name", "often", "flow.flowId", "tick", "flow.version", "1.0.0", "every", " 1d", "input", `{"n": 1.10}`,
		"missed", "skip", "overlap", "skip", "paused", "true", "subject.app", "desk", "subject.user", "ada")
	agenttest.Equal(t, lab.Get("/api/triggers/often").Field("[flow,every,input,missed,overlap,paused,subject]").Raw,
		`[{"flowId":"tick","version":"1.0.0"},"1d",{"n":1.10},"skip","skip",true,{"app":"desk","user":"ada"}]`)
	agenttest.Holds(t, string(v.open("/triggers/often").Body), `value="1.0.0"`, `value="1d"`, "1.10", `value="skip" selected`, `value="true" checked`, `value="ada"`, `<option value="tick">`)

	refused := v.submit("/new/trigger", "type", "cron", "name", "often", "flow.flowId", "tick", "cron", "@daily", "input", "{").Want(http.StatusUnprocessableEntity)
	agenttest.Holds(t, string(refused.Body), "is taken", "is not JSON")
	v.submit("/new/trigger", "type", "webhook", "name", "hook", "flow.flowId", "tick", "secret", "c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0")
	v.submit("/triggers/hook", "flow.flowId", "tick", "paused", "true")
	agenttest.Equal(t, lab.Get("/api/triggers/hook").Field("[type,paused]").Raw, `["webhook",true]`)
}

func TestAProblemQuotesWhatWasTypedAsItIs(t *testing.T) {
	_, v := authoringServer(t)
	v = visitor{v.s, cookieOf(v.s, "admin")}
	refused := v.submit("/new/webhook", "name", "all", "url", "https://a.example", "events", "run.fail", "secret", "short").Want(http.StatusUnprocessableEntity)
	agenttest.Holds(t, string(refused.Body), `class="problem">&#34;run.fail&#34;`, `class="problem sentence">must be 24`)
}
