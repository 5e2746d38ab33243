package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/internal/wasitest"
)

const (
	// memoryCap bounds all that the process may write to: its heap, its stacks and SQLite's.
	memoryCap = 1024 * mebibyte
	// flood is a size that the process could not hold.
	flood = 2 * memoryCap
)

// capped is the real program under an rlimit, with an app, a flow "echo" and a model.
type capped struct {
	*agenttest.Lab
	process *server.Server
	t       *testing.T
}

func startCapped(t *testing.T) capped {
	t.Parallel()
	s := server.Start(t)
	s.Under = []string{"prlimit", fmt.Sprint("--data=", memoryCap), "--core=0"}
	s.Restart()
	c := capped{agenttest.New(s.Client, "openai"), s, t}
	c.PutApp("shop", tabtest.Origin)
	c.Flow("echo", oneNode(`"type":"transform","value":"${input}"`))
	return c
}

func oneNode(fields string) string {
	return `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a",` + fields + `}]}`
}

// withstands checks that something is refused with words that hold says, and that the
// server then still runs a flow. The deadline is that of its clients, apitest.Patience.
func (c capped) withstands(what, says string, try func() error) {
	c.t.Helper()
	began := time.Now()
	if err := try(); !strings.Contains(fmt.Sprint(err), says) {
		c.t.Errorf("%s gave %.300v, want %q", what, err, says)
	}
	c.t.Logf("%s: %s; the server's peak so far is %d MiB resident, %d mapped", what, time.Since(began).Round(time.Millisecond),
		c.memory("VmHWM")/mebibyte, c.memory("VmData")/mebibyte)
	c.Run("echo", "still here").Has("output.prompt", `"still here"`)
	// Linux lets one mapping pass the cap, and refuses only the next.
	if mapped := c.memory("VmData"); mapped > memoryCap {
		c.t.Fatalf("%s took the server to %d MiB", what, mapped/mebibyte)
	}
}

// memory reads a size from the server's status, or gives 0 if the process has ended.
func (c capped) memory(field string) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.process.PID()))
	_, line, _ := strings.Cut(string(status), field+":")
	var kibibytes int
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes << 10
}

// repeated reads as the prefix, and then the piece over and over, for n bytes in all.
func repeated(n int, prefix, piece string) io.Reader {
	block, parts := strings.Repeat(piece, mebibyte/len(piece)), []io.Reader{strings.NewReader(prefix)}
	for range n/len(block) + 1 {
		parts = append(parts, strings.NewReader(block))
	}
	return io.LimitReader(io.MultiReader(parts...), int64(n))
}

// crowded fills n bytes with as many copies of the item as fit in place of the template's "…".
func crowded(n int, template, item string) string {
	return strings.Replace(template, "…", strings.Repeat(item+",", (n-len(template))/(len(item)+1)-1)+item, 1)
}

// overAndFarOver tries one byte more than a limit, and a flood.
func (c capped) overAndFarOver(limit, via, says string, try func(n int) error) {
	c.t.Helper()
	for _, n := range []int{limittest.Number(c.t, limit) + 1, flood} {
		c.withstands(fmt.Sprintf("%s, %d bytes by %s", limit, n, via), says, func() error { return try(n) })
	}
}

func (c capped) send(request string, body any, headers ...string) error {
	method, path, _ := strings.Cut(request, " ")
	response, err := c.Try(method, path, body, headers...)
	return cmp.Or(err, response.Err())
}

// run returns how a flow's draft ends, or why it does not start.
func (c capped) run(flow, input string) error {
	response, err := c.Try(http.MethodPost, "/api/flows/"+flow+"/runs?wait=60s", `{"draft":true,"input":`+input+`}`)
	return cmp.Or(err, response.Err(), agenttest.Run{Response: response}.Err())
}

func TestTheMemoryCapEndsAServerThatPassesIt(t *testing.T) {
	c := startCapped(t)
	module := wasitest.Command{Memory: memoryCap, Sleep: time.Minute}
	c.Put("/api/tools/large", map[string]any{"type": "wasi", "memoryMB": memoryCap / mebibyte, "module": module.Bytes()})
	c.Flow("large", oneNode(`"type":"tool","tool":"large"`))
	for range 2 {
		_ = c.send("POST /api/flows/large/runs", nil) // it may end before it answers
	}
	apitest.Eventually(t, "the server runs out of memory", func() bool {
		return regexp.MustCompile("out of memory|cannot allocate memory|pthread_create failed").MatchString(c.process.Output())
	})
}
