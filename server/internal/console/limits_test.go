package console_test

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

func TestLimitsOfAForm(t *testing.T) {
	t.Parallel()
	lab, v := authoringServer(t)
	limittest.Refuses(t, "Console: A form", "larger than 48 MiB", func(n int) error {
		return v.submit("/flows/echo/publish", "version", "2.0.0", "more", strings.Repeat("x", n-len("more=&version=2.0.0"))).Err()
	})
	limittest.Refuses(t, "Console: The sign-in form", "larger than 64 KiB", func(n int) error {
		return signIn(v.s, "/signin", limittest.Pad(n-len("token="), lab.Token+"&more=…")).Err()
	})
}

func TestAFormOffersOnlySoManyNames(t *testing.T) {
	t.Parallel()
	const limit = "Console: Agents, flows, tools or apps that a form offers"
	lab, v := authoringServer(t)
	made := 0
	// Each name sorts before any that the server has already.
	fill := func(n int) {
		for ; made < n; made++ {
			name := fmt.Sprint("a", made)
			lab.Agent(name+"-agent", "")
			lab.PutApp(name+"-app", tabtest.Origin)
			lab.Put("/api/tools/"+name+"-tool", `{"type":"http","url":"https://a.example"}`)
			lab.Do(http.MethodPost, "/api/flows", `{"name":"`+name+`-flow","definition":`+echo+`}`).Want(http.StatusCreated)
		}
	}
	limittest.Keeps(t, limit, func(n int) int {
		fill(n)
		offered := map[int][]string{}
		for form, kind := range map[string]string{
			"/design/new?kind=direct": "agent", "/design/new?kind=page": "app", "/new/trigger": "flow", "/new/agent": "tool",
		} {
			names := regexp.MustCompile(`\ba\d+-`+kind).FindAllString(string(v.open(form).Want(http.StatusOK).Body), -1)
			count := len(slices.Compact(slices.Sorted(slices.Values(names))))
			offered[count] = append(offered[count], form)
		}
		if len(offered) > 1 {
			t.Errorf("the forms differ: %v", offered)
		}
		return slices.Min(slices.Collect(maps.Keys(offered)))
	})
}

func TestATimelineTakesInOnlySoMuchOfItsChildren(t *testing.T) {
	t.Parallel()
	lab, v := authoringServer(t)
	// Each step of a child makes two events.
	timeline := func(children, steps int) error {
		name := fmt.Sprint("each", children, "of", steps)
		lab.Flow(name+"-child", `{"flowKind":"workflow","entry":"x","edges":[`+limittest.List(steps, `{"from":"x","to":"n#"}`)+`],
			"nodes":[{"id":"x","type":"transform","value":1},`+limittest.List(steps, `{"id":"n#","type":"transform","value":1}`)+`]}`)
		lab.Flow(name, `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"forEach","items":[`+limittest.List(children, "#")+`],"flow":{"flowId":"`+name+`-child"}}]}`)
		note := regexp.MustCompile(`\d+ more child runs?`).Find(v.open("/runs/" + lab.Run(name, "").ID).Want(http.StatusOK).Body)
		return limittest.ErrorIf(note != nil, string(note))
	}
	limittest.Refuses(t, "Console: Child runs in a timeline", "1 more child run", func(n int) error { return timeline(n, 1) })
	limittest.RefusesNear(t, "Console: Their events", "1 more child run", func(n int) error { return timeline(3, n/4) })
}

func TestLimitsOfWhatIsShownOfRuns(t *testing.T) {
	t.Parallel()
	lab, v := authoringServer(t)
	shown := func(path string) string { return string(v.open(path).Want(http.StatusOK).Body) }
	fan := func(name string, n int, node string) string {
		lab.Flow(name, `{"flowKind":"workflow","entry":"x","edges":[`+limittest.List(n, `{"from":"x","to":"n#"}`)+`],
			"nodes":[{"id":"x","type":"transform","value":1},`+limittest.List(n, `{"id":"n#",`+node+`}`)+`]}`)
		return "/runs/" + lab.Run(name, "").ID
	}
	limittest.Refuses(t, "Console: Rows of a run at once", "Other rows", func(n int) error {
		timeline := shown(fan(fmt.Sprint("rows", n), n-1, `"type":"transform","value":1`))
		return limittest.ErrorIf(strings.Contains(timeline, "Other rows"), "Other rows")
	})
	limittest.Refuses(t, "Console: A value in a timeline", "1 more character", func(n int) error {
		text := limittest.Letters(n - len(`""`))
		timeline := shown(fan(fmt.Sprint("value", n), 1, `"type":"transform","value":"`+text+`"`))
		return limittest.ErrorIf(strings.Contains(timeline, "more character"), regexp.MustCompile(`\d+ more characters?`).FindString(timeline))
	})
	asked := 0
	limittest.Refuses(t, "Console: What the overview counts as waiting", "999+", func(n int) error {
		fan(fmt.Sprint("ask", n), n-asked, `"type":"human","inputType":"text","prompt":"Well?"`)
		asked = n
		count := regexp.MustCompile(`Questions to answer <strong[^>]*>([^<]*)`).FindStringSubmatch(shown("/"))[1]
		return limittest.ErrorIf(count != strconv.Itoa(n), count)
	})
}
