package manual

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/apitest"
)

// pressTab types each line into an interactive bash, asks for all its completions,
// and returns the lines as they then stand.
func (r *reader) pressTab(setup string, lines ...string) []string {
	r.Helper()
	const insertCompletions, toLineStart = "\x1b*", "\x01"
	keys := fmt.Sprintf("source %q\n%s\n", cmp.Or(os.Getenv("STEPWELL_BASH_COMPLETION"), "/usr/share/bash-completion/bash_completion"), setup)
	for _, line := range lines {
		keys += line + insertCompletions + toLineStart + "echo \n"
	}
	ctx, cancel := context.WithTimeout(r.Context(), apitest.Patience)
	defer cancel()
	bash := r.shell(ctx, "--norc", "-i")
	bash.Stdin, bash.Env = strings.NewReader(keys), append(slices.Clone(r.env), "INPUTRC=/dev/null", "HISTFILE=/dev/null", "TERM=dumb")
	output, err := bash.Output()
	check(r, err)
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

func TestTabCompletesInBash(t *testing.T) {
	t.Parallel()
	r := newReader(t, "docs/install.md")
	s := r.startServer("--demo")
	r.publish(`{kind: Flow, name: pick, definition: {flowKind: workflow, entry: a, nodes: [
		{id: a, type: human, inputType: choice, prompt: "Which?", options: [tea, "t$(touch planted)", "two words"]}]}}`)
	waiting := strings.TrimSpace(r.run("stepwell run pick --detach"))
	r.run("stepwell runs watch " + waiting + " || true; mkdir notes; touch note.txt note.json")

	cases := [][2]string{
		{"stepwell va", "stepwell validate"},
		{"stepwell serve --pub", "stepwell serve --public-url"},
		{"stepwell serve --addr ", "stepwell serve --addr"},
		{"stepwell serve --data no", "stepwell serve --data notes"},
		{"stepwell token create --role mi", "stepwell token create --role minter"},
		{"stepwell runs --status Wait", "stepwell runs --status WaitingForInput WaitingForPage"},
		{"stepwell apply note.", "stepwell apply note.json"},
		{"stepwell restore note.t", "stepwell restore note.txt"},
		{"stepwell run price", "stepwell run price-line price-order"},
		{"stepwell run pick --version ", "stepwell run pick --version 1.0.0"},
		{"stepwell run pick --app ", "stepwell run pick --app demo"},
		{"stepwell runs --flow pi", "stepwell runs --flow pick"},
		{"stepwell export tr", "stepwell export trigger"},
		{"stepwell export entry/q", "stepwell export entry/quote"},
		{"stepwell runs cancel ", "stepwell runs cancel " + waiting},
		{"stepwell runs retry ", "stepwell runs retry"},
		{"stepwell answer ", "stepwell answer " + waiting},
		{"stepwell answer " + waiting + " t", "stepwell answer " + waiting + " tea"},
		{"stepwell run --token wrong price", "stepwell run --token wrong price"},
	}
	complete := func(cases ...[2]string) {
		var typed, want []string
		for _, c := range cases {
			typed, want = append(typed, c[0]), append(want, c[1])
		}
		if got := r.pressTab("source <(stepwell completion bash)", typed...); !slices.Equal(got, want) {
			t.Errorf("the lines became\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	complete(cases...)
	s.Kill()
	complete([2]string{"stepwell run price", "stepwell run price"})
	r.run("test ! -e planted")
}
