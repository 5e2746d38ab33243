package console_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestAFormDoesNotReplaceAChangeThatItHasNotSeen(t *testing.T) {
	lab, v := authoringServer(t)
	save := func(form apitest.Response, instructions string) apitest.Response {
		seen := regexp.MustCompile(`name="seen" value="([^"]*)"`).FindSubmatch(form.Body)[1]
		return v.submit("/agents/clerk", "seen", string(seen), "instructions", instructions)
	}
	stored := func() string { return lab.Get("/api/agents/clerk").Field("instructions").Str }
	lab.Put("/api/agents/clerk", `{"instructions": "First"}`)
	mine := v.open("/agents/clerk")
	lab.Put("/api/agents/clerk", `{"instructions": "Theirs"}`)

	refused := save(mine, "Mine").Want(http.StatusPreconditionFailed)
	agenttest.Holds(t, string(refused.Body), "has changed this agent", "Mine</textarea>")
	agenttest.Equal(t, stored(), "Theirs")
	save(refused, "Mine")
	agenttest.Equal(t, stored(), "Mine")
	save(v.open("/agents/clerk?generation=1"), "First")
	agenttest.Equal(t, stored(), "First")
}
