package triggers_test

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const secret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIzNDU2Nzg5"

func start(t *testing.T) *nodetest.Server {
	s := nodetest.Start(t)
	s.PutApp("shop", "https://shop.example")
	(&agenttest.Lab{Client: s.Client}).Flow("echo", `{"flowKind":"workflow","inputSchema":{"type":"object","required":["n"]},
		"entry":"a","nodes":[{"id":"a","type":"transform","value":"${input.n}"}]}`)
	return s
}

func put(s *nodetest.Server, name, fields string) apitest.Response {
	return s.Do(http.MethodPut, "/api/triggers/"+name, `{"flow":{"flowId":"echo"},`+fields+`}`)
}

func started(s *nodetest.Server, fields string) string {
	return s.Get("/api/flowRuns").Field("value.#." + fields).Raw
}

func startDue(s *nodetest.Server, now time.Time) {
	if err := s.Node.Triggers.StartDue(s.T.Context(), now); err != nil {
		s.T.Error(err)
	}
}

func TestManySchedulersStartAnOccurrenceOnceWithItsSubject(t *testing.T) {
	s := start(t)
	due := put(s, "yearly", `"type":"cron","cron":"0 3 1 7 *","timeZone":"Asia/Tokyo","input":{"n":1},"subject":{"app":"shop","user":"ada"}`).Want(http.StatusOK).Field("nextAt").Time()
	agenttest.Equal(t, due.UTC().Format("01-02 15:04"), "06-30 18:00")
	startDue(s, due.Add(-time.Second))
	agenttest.Equal(t, started(s, "id"), "[]")
	s.Restart()
	var schedulers sync.WaitGroup
	for range 16 {
		schedulers.Go(func() { startDue(s, due) })
	}
	schedulers.Wait()
	agenttest.Equal(t, started(s, "[startedBy,subject.user]"), `[["trigger:yearly","ada"]]`)
	agenttest.Equal(t, s.Get("/api/triggers/yearly").Field("nextAt").Time().Equal(due.AddDate(1, 0, 0)), true)
}

func TestMissedOccurrencesRunOnceOrAreSkipped(t *testing.T) {
	s := start(t)
	const hourly = `"type":"interval","every":"1h","input":{"n":1}`
	due := put(s, "once", hourly).Field("nextAt").Time()
	put(s, "skip", hourly+`,"missed":"skip"`).Want(http.StatusOK)
	put(s, "paused", hourly+`,"paused":true`).Want(http.StatusOK)
	startDue(s, due.Add(330*time.Minute))
	agenttest.Equal(t, started(s, "startedBy"), `["trigger:once"]`)
	agenttest.Holds(t, s.Get("/api/triggers/skip").Field("lastNote").Str, "skipped")
	// An edit that leaves the schedule alone keeps its rhythm.
	agenttest.Equal(t, put(s, "once", hourly+`,"overlap":"allow"`).Field("nextAt").Time().Sub(due), 6*time.Hour)
	startDue(s, s.Get("/api/triggers/skip").Field("nextAt").Time().Add(2*time.Hour+time.Second))
	agenttest.Equal(t, strings.Count(started(s, "startedBy"), "trigger:skip"), 1)
}

func TestNeitherAScheduleNorAPersonOverlapsARunThatMustBeAlone(t *testing.T) {
	s := start(t)
	(&agenttest.Lab{Client: s.Client}).Flow("ask", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"human","inputType":"text","prompt":"?"}]}`)
	const trigger = "/api/triggers/alone"
	due := s.Do(http.MethodPut, trigger, `{"type":"interval","every":"1h","overlap":"skip","flow":{"flowId":"ask"}}`).Want(http.StatusOK).Field("nextAt").Time()
	first := s.Do(http.MethodPost, trigger+"/runs", nil).Want(http.StatusAccepted).Field("id").Str
	agenttest.Holds(t, s.Do(http.MethodPost, trigger+"/runs", nil).Want(http.StatusConflict).Field("detail").Str, first)
	startDue(s, due)
	startDue(s, due.Add(time.Hour))
	agenttest.Equal(t, started(s, "id"), `["`+first+`"]`)
	s.Do(http.MethodPost, "/api/flowRuns/"+first+"/cancel", nil)
	startDue(s, due.Add(2*time.Hour))
	agenttest.Equal(t, started(s, "status|#"), "2")
}

func TestAnOccurrenceThatCannotStartSaysWhyAndItsFlowCannotBeDeleted(t *testing.T) {
	s := start(t)
	s.Do(http.MethodPost, "/api/flows", `{"name":"draft","definition":{"flowKind":"composite","mode":"sequential","flows":[{"flowId":"echo"}]}}`).Want(http.StatusCreated)
	due := s.Do(http.MethodPut, "/api/triggers/early", `{"type":"interval","every":"1h","flow":{"flowId":"draft"}}`).Want(http.StatusOK).Field("nextAt").Time()
	startDue(s, due)
	agenttest.Holds(t, s.Get("/api/triggers/early").Field("lastNote").Str, "draft")
	agenttest.Holds(t, s.Do(http.MethodDelete, "/api/flows/draft", nil).Want(http.StatusConflict).Field("detail").Str, "trigger early")
	s.Do(http.MethodDelete, "/api/triggers/early", nil).Want(http.StatusNoContent)
	s.Do(http.MethodDelete, "/api/flows/draft", nil).Want(http.StatusNoContent)
}

func TestABadTriggerIsRefusedAtItsField(t *testing.T) {
	s := start(t)
	for fields, path := range map[string]string{
		`"type":"cron"`:                                          "cron",
		`"type":"cron","cron":"0 0 30 2 *"`:                      "cron",
		`"type":"cron","cron":"TZ=UTC"`:                          "cron",
		`"type":"cron","cron":"@every 1s"`:                       "cron",
		`"type":"cron","cron":"0 0 0 * * *"`:                     "cron",
		`"type":"cron","cron":"@daily","timeZone":"Local"`:       "timeZone",
		`"type":"cron","cron":"@daily","every":"1h"`:             "every",
		`"type":"cron","cron":"@daily"`:                          "input.n",
		`"type":"interval","every":"10ms"`:                       "every",
		`"type":"hourly"`:                                        "type",
		`"type":"webhook"`:                                       "secret",
		`"type":"webhook","secret":"hunter2"`:                    "secret",
		`"type":"webhook","subject":{"app":"bank","user":"ada"}`: "subject.app",
	} {
		if got := put(s, "bad", fields).Want(http.StatusUnprocessableEntity); got.Field("errors.0.path").Str != path {
			t.Errorf("%s gave %s", fields, got.Body)
		}
	}
	agenttest.Equal(t, s.Get("/api/triggers").Field("value").Raw, "[]")
}

func TestASignedWebhookStartsOneRunWithItsPayload(t *testing.T) {
	s := start(t)
	saved := put(s, "orders", `"type":"webhook","subject":{"app":"shop","user":"ada"},"secret":"`+secret+`"`).Want(http.StatusOK)
	agenttest.Equal(t, saved.Field("url").Str, s.URL+"/hooks/orders")
	agenttest.Equal(t, saved.Field("secret").Exists(), false)
	key, _ := webhooks.Key(secret)
	post := func(id string, at time.Time, signed, sent string) apitest.Response {
		signature, _ := key.Sign(id, at, []byte(signed))
		return s.As("").Do(http.MethodPost, "/hooks/orders", sent, "webhook-id", id, "webhook-timestamp", strconv.FormatInt(at.Unix(), 10), "webhook-signature", signature)
	}
	const payload = `{"n":7,"subject":{"app":"shop","user":"eve"}}`
	now := time.Now()
	s.Do(http.MethodPost, "/hooks/orders", payload).Want(http.StatusUnauthorized)
	post("a", now, payload, `{"n":8}`).Want(http.StatusUnauthorized)
	post("a", now.Add(-6*time.Minute), payload, payload).Want(http.StatusUnauthorized)
	post("a", now, "n=1", "n=1").Want(http.StatusBadRequest)
	const latin1 = "{\"n\":\"M\xfcller\"}"
	agenttest.Holds(t, string(post("a", now, latin1, latin1).Want(http.StatusUnprocessableEntity).Body), "UTF-8")
	post("a", now, "{}", "{}").Want(http.StatusUnprocessableEntity)
	agenttest.Equal(t, started(s, "id"), "[]")

	id := post("a", now, payload, payload).Want(http.StatusAccepted).Field("runId").Str
	s.Restart()
	agenttest.Equal(t, post("a", now, payload, payload).Want(http.StatusAccepted).Field("runId").Str, id)
	agenttest.Equal(t, s.Get("/api/flowRuns/"+id+"?wait=30s").Field("[output,subject.user]").Raw, `[7,"ada"]`)
	put(s, "orders", `"type":"webhook","paused":true`).Want(http.StatusOK)
	post("b", now, payload, payload).Want(http.StatusServiceUnavailable)
	agenttest.Equal(t, started(s, "id"), `["`+id+`"]`)
}

func TestTwoNodesStartEachOccurrenceOnce(t *testing.T) {
	on := nodetest.On(storetest.Postgres(t))
	a, b := nodetest.Start(t, on), nodetest.Start(t, on)
	(&agenttest.Lab{Client: a.Client}).Flow("echo", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	due := put(a, "hourly", `"type":"interval","every":"1h"`).Want(http.StatusOK).Field("nextAt").Time()
	for hour := range 20 {
		var schedulers sync.WaitGroup
		for _, s := range []*nodetest.Server{a, b} {
			schedulers.Go(func() { startDue(s, due.Add(time.Duration(hour)*time.Hour)) })
		}
		schedulers.Wait()
	}
	agenttest.Equal(t, started(b, "id|#"), "20")
}
