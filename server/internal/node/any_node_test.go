package node_test

import (
	"bufio"
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// twoNodes returns once the second has heard from the first.
func twoNodes(t *testing.T) (a, b *nodetest.Server) {
	on := nodetest.On(storetest.Postgres(t))
	a, b = nodetest.Start(t, on), nodetest.Start(t, on)
	a.PutApp("shop", tabtest.Origin)
	tabtest.Connect(t, a.URL, "shop", a.PageToken("shop", "bob"), "t", "save")
	awaitTabs(t, b, `["save"]`)
	return a, b
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), apitest.Patience)
	t.Cleanup(cancel)
	return ctx
}

func TestAnAnswerIsFollowedFromItsStartAndContinuedOnAnotherNode(t *testing.T) {
	a, b := twoNodes(t)
	lab, gate := agenttest.New(a.Client, "openai"), make(chan struct{})
	release := sync.OnceFunc(func() { close(gate) })
	defer release()
	lab.Agent("clerk", "", modeltest.Reply{Text: "Looking", Hold: gate, Rest: " done"}, modeltest.Say("Again"))
	lab.Put("/api/apps/shop/assistant", `{"agent":"clerk"}`)
	const messages = "/api/assistant/conversations/c/messages"
	ada := a.PageToken("shop", "ada")
	id := a.As(ada).Do(http.MethodPost, messages, `{"text":"first"}`).Want(http.StatusAccepted).Field("id").Str

	follow := func(s *nodetest.Server) (await func(string)) {
		request, _ := http.NewRequestWithContext(patiently(t), http.MethodGet, s.URL+"/api/assistant/messages/"+id+"/events", nil)
		request.Header.Set("Authorization", "Bearer "+ada)
		response, err := s.HTTP.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		lines := bufio.NewScanner(response.Body)
		return func(text string) {
			for !strings.Contains(lines.Text(), text) {
				if !lines.Scan() {
					t.Fatalf("the stream ended before %s: %v", text, lines.Err())
				}
			}
		}
	}
	follow(a)("Looking")
	await := follow(b)
	await("Looking")
	release()
	await(`"status":"Succeeded"`)

	id = b.As(ada).Do(http.MethodPost, messages, `{"text":"second"}`).Want(http.StatusAccepted).Field("id").Str
	follow(a)(`"status":"Succeeded"`)
	agenttest.Equal(t, lab.Sent("clerk")[1].Transcript(), "user: first\nassistant: Looking done\nuser: second\n")
}

func TestAConsoleSessionHoldsAndEndsOnEveryNode(t *testing.T) {
	a, b := twoNodes(t)
	signedIn := a.As("").Do(http.MethodPost, "/signin", "token="+a.Token, "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusSeeOther)
	cookie, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
	agenttest.Holds(t, string(b.As("").Do(http.MethodGet, "/pages", nil, "Cookie", cookie).Want(http.StatusOK).Body), "bob")

	ctx := patiently(t)
	live, _, err := websocket.Dial(ctx, b.URL+"/live/pages", &websocket.DialOptions{HTTPHeader: http.Header{"Cookie": {cookie}}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = live.CloseNow() }()
	hear := func() string {
		_, text, err := live.Read(ctx)
		if err != nil {
			return websocket.CloseStatus(err).String()
		}
		return string(text)
	}
	agenttest.Equal(t, hear(), "news")
	tabtest.Connect(t, a.URL, "shop", a.PageToken("shop", "ada"), "u")
	agenttest.Equal(t, hear(), "news")

	a.As("").Do(http.MethodPost, "/signout", nil, "Cookie", cookie).Want(http.StatusSeeOther)
	last := hear()
	for last == "news" {
		last = hear()
	}
	agenttest.Holds(t, last, "4401")
	b.As("").Do(http.MethodGet, "/pages", nil, "Cookie", cookie).Want(http.StatusSeeOther)
}

func TestARunsPageCatchesUpAfterMissedNews(t *testing.T) {
	s := nodetest.Start(t)
	var reloads atomic.Int64
	defer s.Node.Runs.Watch("any", func() { reloads.Add(1) }, nil)()
	s.Node.Bus.Publish(bus.Missed, nil)
	agenttest.Equal(t, reloads.Load(), 1)
}

func TestEachOccurrenceIsOneRunAndOneMessageAcrossNodes(t *testing.T) {
	a, b := twoNodes(t)
	var messages atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { messages.Add(1) }))
	defer receiver.Close()
	lab := &agenttest.Lab{Client: a.Client}
	lab.Flow("one", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	lab.Put("/api/webhooks/all", map[string]string{"url": receiver.URL, "secret": strings.Repeat("a", 32)})
	if err := b.Node.Webhooks.SendDue(t.Context()); err != nil {
		t.Fatal(err)
	}
	lab.Put("/api/triggers/hourly", `{"type":"interval","every":"1h","flow":{"flowId":"one"}}`)

	const occurrences = 10
	first := a.Get("/api/triggers/hourly").Field("nextAt").Time()
	for n := range time.Duration(occurrences) {
		var schedulers sync.WaitGroup
		for _, s := range []*nodetest.Server{a, b} {
			schedulers.Go(func() {
				if err := s.Node.Triggers.StartDue(t.Context(), first.Add(n*time.Hour)); err != nil {
					t.Error(err)
				}
			})
		}
		schedulers.Wait()
	}
	apitest.Eventually(t, "each run is reported", func() bool {
		return b.Get("/api/webhooks/all/deliveries?status=delivered").Field("value.#").Int() >= occurrences
	})
	agenttest.Equal(t, []int64{b.Get("/api/flowRuns").Field("value.#").Int(), messages.Load()}, []int64{occurrences, occurrences})
}
