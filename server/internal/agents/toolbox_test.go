package agents

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/server/internal/models"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	m.Run()
}

func TestEveryToolGetsItsOwnValidName(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	part := rapid.SampledFrom([]string{"a", "_", ".", "@", "/", "-", "7", "注文", "ü", " ", strings.Repeat("long", 15)})
	name := rapid.Map(rapid.SliceOfN(part, 0, 4), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		box := &toolbox{offers: map[string]offer{}, added: map[plan]bool{}}
		names := rapid.SliceOfNDistinct(name, 1, 40, rapid.ID).Draw(t, "names")
		for _, name := range names {
			box.add(name, "", nil, plan{Action: actionTool, Tool: name})
		}
		for i, tool := range box.tools {
			if !valid.MatchString(tool.Name) || box.offers[tool.Name].plan.Tool != names[i] {
				t.Fatalf("%q became %q, which leads to %q", names[i], tool.Name, box.offers[tool.Name].plan.Tool)
			}
		}
		if len(box.offers) != len(names) || valid.MatchString(names[0]) && box.tools[0].Name != names[0] {
			t.Fatalf("%q became %v", names, box.tools)
		}
	})
}

func TestAlternativesAtTheTopOfASchemaAreDescribedAndStillChecked(t *testing.T) {
	box := &toolbox{offers: map[string]offer{}, added: map[plan]bool{}}
	box.add("find", "Finds.", []byte(`{"anyOf":[{"required":["id"]},{"required":["name"]}]}`), plan{Action: actionTool, Tool: "find"})
	if tool := box.tools[0]; string(tool.Schema) != `{"type":"object","properties":{}}` || !strings.Contains(tool.Description, `{"anyOf":[{"required":["id"]}`) {
		t.Errorf("the model sees %s and %s", tool.Description, tool.Schema)
	}
	plans := box.plan([]models.Call{{Name: "find", Arguments: `{"name":"a"}`}, {Name: "find", Arguments: `{}`}})
	if plans[0].Problem != "" || !strings.Contains(plans[1].Problem, "id: is required") {
		t.Errorf("the plans are %+v", plans)
	}
}
