package api_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/internal/wasitest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

const asks = `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"human","inputType":"text","prompt":"?"}]}`

func shop(s *nodetest.Server) *agenttest.Lab {
	s.PutApp("shop", tabtest.Origin)
	lab := &agenttest.Lab{Client: s.Client}
	lab.Flow("ask", asks)
	return lab
}

func TestLimitsOfWhatARequestHolds(t *testing.T) {
	t.Parallel()
	s := shop(nodetest.Start(t))
	list, letters, spaced := limittest.List, limittest.Letters, limittest.Spaced
	seconds := func(n int) string { return fmt.Sprint(n, "s") }
	module := func(c wasitest.Command) string { return base64.StdEncoding.EncodeToString(c.Bytes()) }
	// The value goes in place of the @.
	for _, c := range []struct {
		limit, request, body string
		value                func(n int) string
		says                 string
	}{
		{"API: A request's body", "PUT /api/apps/a", "@", func(n int) string { return spaced(n, `{"origins":["https://a.example"]}`) }, "4 MiB"},
		{"API: Nesting of JSON", "POST /api/flows/ask/runs", `{"input":@}`, func(n int) string { return limittest.Nested(n - 1) }, "depth"},
		{"API: Items and fields in a body", "POST /api/flows/ask/runs", `{"input":[@]}`, func(n int) string { return list(n-1, "0") }, "more than 1000000 items"},
		{"API: Changes in one batch, or one apply", "POST /api/batch", `{"requests":[@]}`, func(n int) string {
			return list(n, `{"method":"PUT","path":"/api/apps/a","body":{"origins":["https://a.example"]}}`)
		}, "over the limit of 4000"},
		{"API: The body of a batch", "POST /api/batch", "@", func(n int) string { return spaced(n, `{"requests":[]}`) }, "96 MiB"},
		{"API: Items in one page of a list", "GET /api/flows?limit=@", "", strconv.Itoa, "1000"},
		{"Access: An app's name", "PUT /api/apps/@", `{"origins":["https://a.example"]}`, func(n int) string { return limittest.Pad(n, "…") }, "1 to 64"},
		{"Access: Origins of one app", "PUT /api/apps/a", `{"origins":[@]}`, func(n int) string { return list(n, `"https://a#.example"`) }, "1 to 100"},
		{"Access: The name of a user, tenant or token", "POST /api/apps/shop/page-tokens", `{"user":"@"}`, letters, "at most 256"},
		{"Access: The name of a user, tenant or token", "POST /api/apps/shop/page-tokens", `{"user":"ada","tenant":"@"}`, letters, "at most 256"},
		{"Access: The name of a user, tenant or token", "POST /api/tokens", `{"role":"viewer","name":"@"}`, letters, "at most 256"},
		{"Access: Life of a page token", "POST /api/apps/shop/page-tokens", `{"user":"ada","expiresIn":"@"}`, seconds, "at most 24h"},
		{"Access: Life of an agent token", "POST /api/apps/shop/agent-tokens", `{"user":"ada","expiresIn":"@"}`, seconds, "at most 2160h"},
		{"MCP: Flows that one app offers to agents", "PUT /api/apps/shop/agent-flows", `{"flows":[@]}`, func(n int) string { return list(n, `"ask"`) }, "1000"},
		{"Definitions: One flow, agent or entry", "POST /api/flows", "@", func(n int) string {
			return limittest.Pad(n, `{"name":"big","definition":{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":"…"}]}}`)
		}, "413"},
		{"Models: A profile's timeout", "PUT /api/models/m", `{"provider":"openai","model":"m","timeout":"@"}`, seconds, "60 minutes"},
		{"Models: Answers in a script", "PUT /api/models/m", `{"provider":"scripted","script":[@]}`, func(n int) string { return list(n, `{"text":"#"}`) }, "1000"},
		{"Tools: A tool's timeout", "PUT /api/tools/t", `{"type":"http","url":"https://a.example","timeout":"@"}`, seconds, "15 minutes"},
		{"Tools: A WASI module", "PUT /api/tools/w", `{"type":"wasi","module":"@"}`, func(n int) string { return module(wasitest.Command{Size: n}) }, "larger than 32 MiB"},
		{"Tools: A module's function table", "PUT /api/tools/w", `{"type":"wasi","module":"@"}`, func(n int) string { return module(wasitest.Command{Table: n}) }, "the limit is 1000000"},
		{"Tools: Locals of one function", "PUT /api/tools/w", `{"type":"wasi","module":"@"}`, func(n int) string { return module(wasitest.Command{Locals: n}) }, "more than 50000 locals"},
		{"Tools: Locals of one module", "PUT /api/tools/w", `{"type":"wasi","module":"@"}`, func(n int) string { return base64.StdEncoding.EncodeToString(wasitest.WithLocals(n)) }, "10000000 locals in all"},
		{"Tools: Entries in one section of a module", "PUT /api/tools/w", `{"type":"wasi","module":"@"}`, func(n int) string { return module(wasitest.Command{Data: n}) }, "the limit is 1000000"},
		{"Tools: A tool's memoryMB", "PUT /api/tools/w", `{"type":"wasi","memoryMB":@}`, strconv.Itoa, "1024"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		limittest.Refuses(t, c.limit, c.says, func(n int) error {
			value := c.value(n)
			return s.Do(method, strings.Replace(path, "@", value, 1), strings.Replace(c.body, "@", value, 1)).Err()
		})
	}
	limittest.Refuses(t, "API: An Idempotency-Key", "256", func(n int) error {
		return s.Do(http.MethodPost, "/api/flows/ask/runs", nil, "Idempotency-Key", limittest.Pad(n, "…")).Err()
	})
	limittest.Refuses(t, "Access: Agent tokens that a person makes", "revoke one first", func(n int) (err error) {
		person := s.As(s.PageToken("shop", fmt.Sprint("user", n)))
		for range n {
			err = person.Do(http.MethodPost, "/api/me/agent-tokens", `{}`).Err()
		}
		return err
	})
	limittest.Refuses(t, "Runs: A text answer", "256 KiB", func(n int) error {
		run := s.Run("ask", "")
		return s.Do(http.MethodPost, run.Path()+"/inputs/"+run.Question().Get("id").Str+"/response", map[string]string{"value": limittest.Pad(n, "…")}).Err()
	})
	limittest.Keeps(t, "API: Problems listed for one body", func(n int) int {
		refusal := s.Do(http.MethodPut, "/api/apps/a", `{"origins":[`+list(n, "#")+`]}`)
		agenttest.Equal(t, refusal.Field("detail"), fmt.Sprintf("the request has %d problems", n))
		return int(refusal.Field("errors.#").Int())
	})
}

func TestALargeItemEndsItsPage(t *testing.T) {
	t.Parallel()
	// Each list is given three large items, and then a small one.
	for path, add := range map[string]func(s *agenttest.Lab, i int, text string){
		"/api/receipts": func(s *agenttest.Lab, i int, text string) {
			tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "tab").Deliver(page.Receipt{ID: fmt.Sprint("r", i), Notes: []string{text}})
		},
		"/api/flows?search=big": func(s *agenttest.Lab, i int, text string) {
			s.Do(http.MethodPost, "/api/flows", fmt.Sprintf(`{"name":"big%d","definition":{"flowKind":"workflow","entry":"a",
				"nodes":[{"id":"a","type":"transform","value":"%s"}]}}`, i, text)).Want(http.StatusCreated)
		},
	} {
		limittest.RefusesNear(t, "API: Size of one page", "ended", func(n int) error {
			s := shop(nodetest.Start(t))
			add(s, 4, "small")
			for i := range 3 {
				add(s, i, strings.Repeat("x", n/3))
			}
			next := s.Get(path).Field("nextLink").Str
			return limittest.ErrorIf(next != "" && s.Get(next).Field("value.#").Int() == 1, "the page ended before the small item")
		})
	}
}

func TestLimitsOfHowARequestArrives(t *testing.T) {
	t.Parallel()
	const head = "GET /healthz HTTP/1.1\r\nHost: a\r\n"
	limittest.Refuses(t, "API: A request's line and headers", "Too Large", func(n int) error {
		return nodetest.StartInMemory(t).SendSlowly(limittest.Pad(n, head+"A: …\r\n\r\n"), 0, "")
	})
	limittest.Waits(t, "API: Time to send headers", "EOF", func(t *testing.T, d time.Duration) error {
		return nodetest.StartInMemory(t).SendSlowly(head, d, "\r\n")
	})
	limittest.Waits(t, "API: Time to send a body", "1 minute", func(t *testing.T, d time.Duration) error {
		s, body := nodetest.StartInMemory(t), `{"role":"viewer"}`
		return s.SendSlowly(fmt.Sprintf("POST /api/tokens HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", s.Token, len(body)), d, body)
	})
}

func TestLimitsOfWaitingForARun(t *testing.T) {
	t.Parallel()
	limittest.Waits(t, "API: wait", "at most 5m", func(t *testing.T, d time.Duration) error {
		s, began := shop(nodetest.StartInMemory(t)), time.Now()
		s.Flow("slow", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"wait","duration":"1h"}]}`)
		err := s.Do(http.MethodPost, "/api/flows/slow/runs?wait="+d.String(), `{}`).Err()
		return cmp.Or(err, limittest.ErrorIf(time.Since(began) != d, "the wait was cut short"))
	})
	limittest.Waits(t, "API: Time that a stream may go unread", "EOF", func(t *testing.T, d time.Duration) error {
		s := shop(nodetest.StartInMemory(t))
		run := s.Run("ask", "")
		request, _ := http.NewRequest(http.MethodGet, s.URL+run.Path()+"/events", nil)
		request.Header.Set("Authorization", "Bearer "+s.Token)
		stream, err := s.HTTP.Do(request)
		if err != nil {
			return err
		}
		defer stream.Body.Close()
		time.Sleep(d)
		run.Answer("late")
		events, err := io.ReadAll(stream.Body)
		return cmp.Or(err, limittest.ErrorIf(!bytes.Contains(events, []byte("run.succeeded")), "events are missing"))
	})
}
