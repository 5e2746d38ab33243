package cli_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/cli"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// terminal is a person at a server that has the flow "order": a choice, then a confirmation.
type terminal struct {
	*nodetest.Server
	t *testing.T
}

type transcript struct {
	t              *testing.T
	status         int
	stdout, stderr string
}

func newTerminal(t *testing.T) terminal {
	s := nodetest.Start(t)
	s.Do("POST", "/api/flows", `{"name": "order", "definition": {"flowKind": "workflow", "entry": "pick", "outputs": "${nodes.pick.output.value} for ${input.who}",
		"nodes": [{"id": "pick", "type": "human", "inputType": "choice", "prompt": "Which, ${input.who}?", "options": ["tea", "coffee"]},
		          {"id": "sure", "type": "human", "inputType": "confirmation", "prompt": "Sure?"}],
		"edges": [{"from": "pick", "to": "sure"}]}}`).Want(201)
	s.Do("POST", "/api/flows/order/versions", `{"version": "1.0.0"}`).Want(201)
	return terminal{s, t}
}

func (term terminal) enter(stdin string, args ...string) transcript {
	var stdout, stderr bytes.Buffer
	env := map[string]string{"STEPWELL_URL": term.URL, "STEPWELL_TOKEN": term.Token}
	status := cli.Run(term.t.Context(), cli.Process{Args: args, Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr, Getenv: func(name string) string { return env[name] }})
	return transcript{term.t, status, stdout.String(), stderr.String()}
}

func (got transcript) want(status int, texts ...string) transcript {
	got.t.Helper()
	for _, text := range texts {
		if !strings.Contains(got.stdout+got.stderr, text) {
			got.t.Errorf("%q is missing from:\n%s%s", text, got.stderr, got.stdout)
		}
	}
	if got.status != status {
		got.t.Fatalf("the status is %d, want %d:\n%s%s", got.status, status, got.stderr, got.stdout)
	}
	return got
}

func (got transcript) runID() string {
	return regexp.MustCompile(`Run (\S+)`).FindStringSubmatch(got.stderr)[1]
}

func TestRunAsksInPlaceAndPrintsOnlyTheOutput(t *testing.T) {
	got := newTerminal(t).enter("milk\r\n2\r\n YES", "run", "order", "--interactive", "--input", `{"who": "Ann"}`).
		want(0, "→ pick (human)", "Which, Ann?", "2) coffee", `must be one of ["tea","coffee"]`, "Sure? [yes/no]", "✓ sure", "Succeeded in")
	if got.stdout != "coffee for Ann\n" {
		t.Errorf("standard output is %q", got.stdout)
	}
}

func TestARunIsAnsweredDeclinedAndRetriedFromScripts(t *testing.T) {
	term := newTerminal(t)
	got := term.enter("yes\n", "run", "order", "--input", `{"who": "\u001b[2JBob"}`).want(2, "To answer: stepwell answer")
	if strings.Contains(got.stderr, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", got.stderr)
	}
	id := got.runID()
	term.enter("", "answer").want(0, "1) tea", id)
	term.enter("", "answer", id, "juice").want(1, "must be one of")
	term.enter("", "answer", id, "tea").want(0)
	term.enter("", "runs", "watch", id).want(2, "Sure?")
	term.enter("no\n", "answer", id).want(0)
	failed := term.enter("", "runs", "watch", id, "--json").want(1)
	if gjson.Get(failed.stdout, "error.code").Str != "DECLINED" || failed.stderr != "" {
		t.Errorf("got %+v", failed)
	}
	term.enter("", "runs", id).want(0, "Failed (DECLINED)", "stepwell runs retry "+id)
	term.enter("y\n", "runs", "retry", id, "--interactive").want(0, "tea for")
	term.enter("", "runs", "--status", "Succeeded").want(0, id, "order@1.0.0")
	term.enter("", "runs", "cancel", id).want(1, "has already ended")
	term.enter("", "answer", id, "yes").want(1, "no open question")
}

func TestATurnsTextIsShownOnceWhetherOrNotItsStreamWasCaught(t *testing.T) {
	term := newTerminal(t)
	term.enter("", "apply", "--publish", "../../../flows/examples/group-chat.yaml").want(0)
	live := term.enter("", "run", "button-label", "--input", `{"prompt": "Label it."}`).want(0)
	said := term.Get("/api/flowRuns/" + live.runID()).Field(`steps.#(kind=="turn")#`).Array()
	for _, got := range []transcript{live, term.enter("", "runs", "watch", live.runID()).want(0)} {
		for _, turn := range said {
			if line := turn.Get("name").Str + ": " + turn.Get("output.message.text").Str + "\n"; strings.Count(got.stderr, line) != 1 {
				t.Errorf("want %q once in:\n%s", line, got.stderr)
			}
		}
	}
	if len(said) < 2 {
		t.Errorf("the turns are %v", said)
	}
}

func TestRunReadsInputAsPeopleSaveIt(t *testing.T) {
	term := newTerminal(t)
	const input = "{\r\n\"who\": \"Zoë\"}\r\n"
	utf16 := []byte{0xff, 0xfe}
	for _, r := range input {
		utf16 = append(utf16, byte(r), 0)
	}
	for i, content := range []string{input, "\ufeff" + input, string(utf16)} {
		path := filepath.Join(t.TempDir(), fmt.Sprint(i, ".json"))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		term.enter("", "run", "order", "--input", "@"+path).want(2, "Which, Zoë?")
	}
	term.enter(input, "run", "order", "--input", "-").want(2, "Which, Zoë?")
	term.enter("{\"who\": \"Zo\xeb\"}", "run", "order", "--input", "-").want(1, "invalid UTF-8")
	term.enter("", "run", "order", "--input", "{who: Ann}").want(1, "--input is not JSON")
	id := strings.TrimSpace(term.enter("", "run", "order", "--detach", "--input", input).want(0).stdout)
	term.enter("", "runs", "cancel", id).want(0)
	term.enter("", "runs", "watch", id).want(1, "Cancelled")
}
