package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestAWorkflowsPageNodeDriftsAndItsRunsAreCounted(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("annotate", `{"flowKind":"workflow","entry":"save","nodes":[{"id":"save","type":"page","action":"save_note"}]}`)
	run := lab.Run("annotate", "for nobody").Fails("NO_SUBJECT", "subject")
	cookie := sessionCookie(s)
	show := func(path string) string {
		return string(s.As("").Do(http.MethodGet, path, nil, "Cookie", cookie).Want(http.StatusOK).Body)
	}
	tab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ann"), "tab", "open", "save_note")
	tab.Sync()
	if strings.Contains(show("/"), "Drift") {
		t.Error("a declared action is flagged")
	}
	tab.Offer("open", "save_notes")
	tab.Sync()
	agenttest.Holds(t, show("/"), "Drift", "save_notes", "1 of 1")
	agenttest.Holds(t, show("/flows/annotate/health"), "Drift", "save_notes")
	agenttest.Holds(t, show("/runs/"+run.ID), "NO_SUBJECT")
}
