package console

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
)

func TestATriggerIsMadeRunAndDeleted(t *testing.T) {
	s := server.Start(t, "--demo")
	tab := browser.Open(t, s.SignInURL)
	press(t, tab, "Triggers")
	press(t, tab, "New trigger")
	for _, field := range [][2]string{{"name", "nightly"}, {"flow.flowId", "price-line"}, {"cron", "30 2 * * *"}, {"timeZone", "Berlin"}, {"input", `{"quantity":2,"cents":21}`}} {
		fill(t, tab, field[0], field[1])
	}
	press(t, tab, "Save")
	tab.WaitText("is not a time zone")
	tab.TakeErrors() // the browser reports the 422
	fill(t, tab, "timeZone", "Europe/Berlin")
	press(t, tab, "Save")
	tab.WaitText("30 2 * * * (Europe/Berlin)")
	inspect(t, tab, "trigger")
	press(t, tab, "Run now")
	tab.WaitText("Succeeded")
	run := s.Get("/api/triggers/nightly").Field("lastRunId").Str
	agenttest.Equal(t, s.Get("/api/flowRuns/"+run).Field("output").Raw, "42")

	press(t, tab, "Triggers")
	tab.WaitText("Active")
	inspect(t, tab, "triggers")
	press(t, tab, "nightly")
	press(t, tab, "Delete")
	press(t, tab, "Delete")
	tab.WaitText("No triggers yet")
}
