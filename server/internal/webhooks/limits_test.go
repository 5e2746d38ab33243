package webhooks_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/memnet"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/retention"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// A sender is a server on the fake clock, with one webhook.
type sender struct {
	*agenttest.Lab
	db *store.Store
}

func newSender(t *testing.T, receive http.HandlerFunc) sender {
	webhooks.UseTransport(t, memnet.Serve(t, receive))
	server := nodetest.StartInMemory(t)
	s := sender{&agenttest.Lab{Client: server.Client}, server.Node.DB}
	s.Flow("one", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	s.Put("/api/webhooks/all", map[string]any{"url": "http://localhost", "secret": secret})
	return s
}

// send causes a message, and returns once nothing more can happen without time passing.
func (s sender) send() {
	s.Start("one", `{}`)
	synctest.Wait()
}

func (s sender) newest() gjson.Result { return s.Get("/api/webhooks/all/deliveries").Field("value.0") }

func TestAnAttemptHasOnlySoLong(t *testing.T) {
	limittest.Waits(t, "Webhooks: One attempt", "did not answer within 15s", func(t *testing.T, d time.Duration) error {
		defer time.Sleep(d) // the receiver outlasts the attempt
		var first sync.Once
		s := newSender(t, func(http.ResponseWriter, *http.Request) { first.Do(func() { time.Sleep(d) }) })
		s.send()
		time.Sleep(d)
		synctest.Wait()
		return limittest.ErrorIf(s.newest().Get("status").Str != "delivered", s.newest().Get("error").Str)
	})
}

func TestAMessageHasOnlySoManyAttempts(t *testing.T) {
	limittest.Refuses(t, "Webhooks: Attempts at a message", "failed after 3 days", func(n int) (err error) {
		synctest.Test(t, func(t *testing.T) {
			var attempts atomic.Int64
			s := newSender(t, func(w http.ResponseWriter, _ *http.Request) {
				if attempts.Add(1) < int64(n) {
					w.WriteHeader(http.StatusBadGateway)
				}
			})
			var skipped time.Duration
			for s.send(); s.newest().Get("status").Str == "pending"; synctest.Wait() {
				skipped += time.Until(s.newest().Get("nextAt").Time())
				s.Do(http.MethodPost, "/api/webhooks/all/deliveries/"+s.newest().Get("id").Str+"/resend", nil).Want(http.StatusNoContent)
			}
			status := s.newest().Get("status").Str
			err = limittest.ErrorIf(status != "delivered", fmt.Sprintf("%s after %.0f days", status, skipped.Hours()/24))
		})
		return err
	})
}

func TestOnlySoManyRequestsAreOpenAtOnce(t *testing.T) {
	limittest.Keeps(t, "Webhooks: Requests to one webhook at once", func(n int) (atOnce int) {
		synctest.Test(t, func(t *testing.T) {
			var arrived atomic.Int64
			s := newSender(t, func(http.ResponseWriter, *http.Request) { arrived.Add(1); time.Sleep(time.Second) })
			for range 1 + n { // the others queue behind the first
				s.send()
			}
			time.Sleep(1500 * time.Millisecond)
			atOnce = int(arrived.Load()) - 1
			time.Sleep(2 * time.Second)
			agenttest.Equal(t, arrived.Load(), 1+n)
		})
		return atOnce
	})
}

func TestASettledMessageIsKeptOnlySoLong(t *testing.T) {
	limittest.Waits(t, "Webhooks: Life of a message that is delivered or has failed", "deleted", func(t *testing.T, d time.Duration) error {
		s := newSender(t, func(http.ResponseWriter, *http.Request) {})
		s.send()
		if err := (retention.Policy{}).Sweep(t.Context(), s.db, time.Now().Add(d)); err != nil {
			t.Fatal(err)
		}
		return limittest.ErrorIf(s.newest().Get("status").Str != "delivered", "it was deleted")
	})
}

func TestLimitsOfASecret(t *testing.T) {
	s := nodetest.StartInMemory(t)
	put := func(n int) error {
		return s.Do(http.MethodPut, "/api/webhooks/all", map[string]any{"url": "http://localhost", "secret": make([]byte, n)}).Err()
	}
	limittest.Refuses(t, "Webhooks: Longest secret", "24 to 64 bytes", put)
	shortest := limittest.Number(t, "Webhooks: Shortest secret")
	limittest.Refuses(t, "Webhooks: Shortest secret", "24 to 64 bytes", func(n int) error { return put(2*shortest - n) })
}
