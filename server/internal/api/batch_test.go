package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func batch(requests ...string) string { return `{"requests":[` + strings.Join(requests, ",") + `]}` }

// saveAndPublish gives the requests for a flow that gives its own version.
func saveAndPublish(method, path, name, version string) string {
	return fmt.Sprintf(`{"method":%q,"path":%q,"ifMatch":"*","body":{%s"definition":{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":%q}]}}},
		{"method":"POST","path":"/api/flows/f/versions","body":{"version":%[4]q}}`, method, path, name, version)
}

func TestABatchTakesEffectWholeOrNotAtAll(t *testing.T) {
	const (
		trigger = `{"method":"PUT","path":"/api/triggers/t","body":{"type":"cron","cron":"@yearly","flow":{"flowId":"f"}}}`
		webhook = `{"method":"PUT","path":"/api/webhooks/w","body":{"url":"http://127.0.0.1:1/","secret":"c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"}}`
	)
	s := nodetest.Start(t)
	made := s.Do(http.MethodPost, "/api/batch", batch(saveAndPublish("POST", "/api/flows", `"name":"f",`, "1.0.0"), trigger)).Want(http.StatusOK)
	agenttest.Equal(t, made.Field("[responses.1.version,responses.2.name]").Raw, `["1.0.0","t"]`)
	audit := string(s.Get("/api/audit").Body)

	for _, c := range []struct {
		request string
		status  int
		errors  string
	}{
		{`{"method":"PUT","path":"/api/agents/a","body":{"instructions":"Hi","tols":[]}}`, 422, `["requests[4]","requests[4].body.tols"]`},
		{`{"method":"POST","path":"/api/flows/f/versions","body":{"version":"2.0.0"}}`, 409, `["requests[4]"]`},
		{`{"method":"POST","path":"/api/flows/f/versions","ifMatch":"old","body":{"version":"3.0.0"}}`, 412, `["requests[4]"]`},
		{`{"method":"PUT","path":"/api/tools/x","body":{"type":"wasi","module":"AAAA"}}`, 422, `["requests[4]","requests[4].body.module"]`},
		{`{"method":"POST","path":"/api/flows/f/runs"}`, 422, `["requests[4]"]`},
		{`{"method":"POST","path":"/api/batch","body":{"requests":[]}}`, 422, `["requests[4]"]`},
		{`{"method":"PUT","path":"/api/nothing"}`, 404, `["requests[4]"]`},
		{`{"method":"PUT","path":"/api/x/../apps/a"}`, 422, `["requests[4].path"]`},
	} {
		refused := s.Do(http.MethodPost, "/api/batch", batch(saveAndPublish("PUT", "/api/flows/f", "", "2.0.0"), trigger, webhook, c.request)).Want(c.status)
		agenttest.Equal(t, refused.Field("errors.#.path").Raw, c.errors)
		agenttest.Equal(t, s.Do(http.MethodPost, "/api/flows/f/runs?wait=60s", nil).Field("output").Str, "1.0.0")
	}
	refused := s.As(s.NewToken("editor")).Do(http.MethodPost, "/api/batch", batch(trigger, webhook)).Want(http.StatusForbidden)
	agenttest.Holds(t, refused.Field("errors.0").Raw, "requests[1]", "needs the admin role")
	s.Do(http.MethodGet, "/api/webhooks/w", nil).Want(http.StatusNotFound)
	agenttest.Equal(t, strings.Count(string(s.Get("/api/audit").Body), `"flow.`), strings.Count(audit, `"flow.`))
}
