package cli_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func TestTheManualsTriggerAndWebhookApplyAndExportWithoutSecrets(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/runs.md")
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		files = append(files, strings.Replace(block[1], "flows: [greet]", "flows: [none]", 1))
	}
	files = append(files, "kind: Flow\nname: greet\ndefinition: {flowKind: workflow, entry: a, nodes: [{id: a, type: transform, value: 1}]}\n")
	term := emptyServer(t)
	term.publish(strings.Join(files, "---\n")).want(0, "trigger morning-greeting: created", "webhook pager: created")
	exported := term.export()
	agenttest.Holds(t, exported, "timeZone: Europe/Berlin", "kind: Webhook")
	agenttest.Equal(t, strings.Contains(exported, "secret"), false)
	term.publish(exported).want(0, "trigger morning-greeting: unchanged", "webhook pager: unchanged")
	emptyServer(t).publish(exported).want(1, "secret: is required")
	term.enter("", "export", "--token", term.NewToken("viewer")).want(0, "kind: Trigger", "only an admin may read them")
}

func TestTheDoctorGivesEachFindingItsFix(t *testing.T) {
	term := emptyServer(t)
	term.enter("", "doctor").want(0, "takes writes", "there is no model", "there is no app", "event streams arrive at once", "websockets open")
	term.enter("", "doctor", "--token", term.NewToken("viewer")).want(1, "fix: use an admin token")

	lab := agenttest.New(term.Client, "anthropic")
	lab.Answers("router", modeltest.InTurn(modeltest.Say("OK")))
	term.PutApp("shop", "https://shop.example")
	term.enter("", "doctor", "--origin", "https://shop.example/").want(0, "default answers", "may connect as app shop", "fix: set --public-url")
	term.enter("", "doctor", "--origin", "https://www.shop.example").want(1, "no app allows https://www.shop.example")
	lab.Answers("router", modeltest.InTurn(modeltest.Reply{Status: http.StatusUnauthorized, Text: "wrong key"}))
	term.enter("", "doctor").want(1, "default does not answer", "fix: correct the profile")
}
