package console

import (
	"database/sql"
	"encoding/json"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

func waitHeadline(tab *browser.Tab, chart, want string) {
	tab.WaitUntil(`document.querySelector("[data-chart='` + chart + `'] strong").textContent === ` + browser.Quote(want))
}

func TestTheOverviewLeadsFromAnEmptyInstallToItsCharts(t *testing.T) {
	s := server.Start(t)
	console := browser.Open(t, s.SignInURL)
	console.WaitText("Connect your first page")
	inspect(t, console, "overview-empty")
	s.PutApp("shop", tabtest.Origin)
	tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ann"), "tab").Deliver(page.Receipt{ID: "r1", OK: true, Action: "look"})
	console.WaitText("Run your first flow")

	shell := exec.Command("sh", "-ec", browser.Eval[string](console, `document.querySelector(".start pre").textContent`))
	shell.Dir, shell.Env = t.TempDir(), []string{"STEPWELL_TOKEN=" + s.Token, "PATH=" + filepath.Dir(server.Binary(t)) + ":" + os.Getenv("PATH")}
	if out, _ := shell.CombinedOutput(); shell.ProcessState.ExitCode() != 2 {
		t.Fatalf("the commands should leave a run that waits, and gave %s", out)
	}
	lab := agenttest.New(s.Client, "openai")
	lab.Agent("greeter", "", modeltest.Say("Hello"))
	lab.Flow("greet", agenttest.Direct("greeter"))
	lab.Flow("refund", `{"flowKind":"workflow","entry":"no","nodes":[{"id":"no","type":"fail","message":"no"}]}`)
	lab.Run("greet", "Hi")
	lab.Run("refund", "Please")
	waitHeadline(console, "Success rate", "50.0%")
	waitHeadline(console, "Tokens", "15")
	console.WaitUntil(`document.body.innerText.match(/Questions to answer\s+1[^]*refund\s+1 of 1/)`)

	s.Stop()
	addSampleDay(t, s)
	s.Restart()
	console.WaitText("confirm-note")
	inspect(t, console, "overview")
	press(t, console, "1 hour")
	waitHeadline(console, "Runs", "2")
}

// addSampleDay stores made-up tallies for the day before now, in the form that they are kept in.
func addSampleDay(t *testing.T, s *server.Server) {
	db, err := sql.Open("sqlite3", filepath.Join(s.Data, "stepwell.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const width = 1800
	random := rand.New(rand.NewPCG(1, 2))
	for ago := range int64(48) {
		runs, worked := int(70+45*math.Sin(float64(ago)/7))+random.IntN(20), make([]int, 64)
		for range runs {
			worked[int(53+2*math.Sin(float64(ago)/5)+min(7, 2.2*random.NormFloat64()))]++
		}
		failed := random.IntN(3) + max(0, 16-6*int(math.Abs(float64(ago-14))))
		body, _ := json.Marshal(map[string]any{"worked": worked, "tokens": runs * (900 + random.IntN(400)), "flows": map[string]any{
			"price-order":  map[string]int{"succeeded": runs - runs/3, "failed": random.IntN(2), "cancelled": random.IntN(2)},
			"confirm-note": map[string]int{"succeeded": runs / 3, "failed": failed},
		}})
		if _, err := db.Exec(`INSERT OR REPLACE INTO tallies VALUES (?, ?, ?)`, width, (time.Now().Unix()/width-ago)*width, string(body)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestARenamedActionIsFlaggedAndAClosedEditorIsNot(t *testing.T) {
	s, shop := server.Start(t), site.New(t)
	s.PutApp("shop", shop.URL)
	release := func(path, save string) string {
		return shop.Page(path, `<button id="edit">Edit</button>`, `
			import { createStepwell } from "/stepwell.js";
			window.sw = createStepwell({ server: "`+s.URL+`", app: "shop", approve: () => true, token: async () => "`+s.PageToken("shop", "ann")+`" });
			const openEditor = () => {
				sw.action({ id: "note_input", desc: "Type the note", kind: "read", run() {} });
				sw.action({ id: "`+save+`", desc: "Save the note", kind: "read", run() {} });
			};
			sw.action({ id: "open_editor", desc: "Open the editor", kind: "read", run: openEditor });
			document.querySelector("#edit").onclick = openEditor;`)
	}
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("annotate", `{"flowKind":"page","app":"shop","kind":"read","steps":[{"action":"open_editor"},{"action":"note_input"},{"action":"save_note","timeout":200}]}`)
	annotate := func() agenttest.Run { return lab.Start("annotate", `{"subject":{"app":"shop","user":"ann"}}`).Settle() }
	console := browser.Open(t, s.SignInURL)
	visit := func(url string) *browser.Tab {
		tab := browser.Open(t, url)
		press(t, console, "Pages")
		console.WaitText("1 action")
		return tab
	}
	leave := func(tab *browser.Tab) {
		tab.Close()
		console.WaitText("No page is connected")
	}
	openFlow := func() {
		press(t, console, "Flows")
		press(t, console, "annotate")
		console.WaitUntil(`document.querySelector("#timings")`)
	}

	before := release("/before", "save_note")
	tab := visit(before)
	annotate().Has("status", `"Succeeded"`)
	console.WaitText("3 actions")
	leave(tab)
	leave(visit(before)) // its editor stays closed
	openFlow()
	if browser.Eval[bool](console, `!!document.querySelector("#drift")`) {
		t.Error("the actions of a closed editor were taken for drift")
	}

	tab = visit(release("/after", "store_note"))
	tab.Click("#edit")
	console.WaitText("3 actions")
	leave(tab)
	s.Stop()
	s.Restart()
	press(t, console, "Overview")
	console.WaitUntil(`document.querySelector("#drift").innerText.match(/Step 3 of annotate.*save_note.*probably store_note/)`)

	tab = visit(shop.URL + "/after")
	annotate().Fails("ACTION_NOT_FOUND", "save_note")
	leave(tab)
	openFlow()
	console.WaitUntil(`document.querySelector("#timings").innerText.match(/note_input\s+2\s+0%[^]*save_note\s+Drift\s+2\s+50.0%/)`)
	inspect(t, console, "drift")

	current := s.Get("/api/flows/annotate")
	s.Do(http.MethodPut, "/api/flows/annotate", `{"definition":{"flowKind":"page","app":"shop","kind":"read","steps":[{"action":"open_editor"},{"action":"store_note"}]}}`,
		"If-Match", current.Header.Get("ETag")).Want(http.StatusOK)
	s.Do(http.MethodPost, "/api/flows/annotate/versions", `{"version":"2.0.0"}`).Want(http.StatusCreated)
	console.WaitUntil(`!document.querySelector("#drift") && document.querySelector("#timings").innerText.includes("store_note")`)
}
