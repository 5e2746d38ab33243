package triggers_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// hooked gives a server the webhook "in", whose flow takes any payload.
func hooked(s *nodetest.Server) *nodetest.Server {
	(&agenttest.Lab{Client: s.Client}).Flow("echo", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	put(s, "in", `"type":"webhook","secret":"`+secret+`"`).Want(http.StatusOK)
	return s
}

// deliver signs a payload as of a time, and sends it after a pause.
func deliver(s *nodetest.Server, payload string, at time.Time, pause time.Duration) error {
	key, _ := webhooks.Key(secret)
	id := store.NewID()
	signature, _ := key.Sign(id, at, []byte(payload))
	return s.SendSlowly(fmt.Sprintf("POST /hooks/in HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\nWebhook-Id: %s\r\nWebhook-Timestamp: %d\r\nWebhook-Signature: %s\r\n\r\n",
		len(payload), id, at.Unix(), signature), pause, payload)
}

func TestLimitsOfAWebhook(t *testing.T) {
	limittest.Refuses(t, "Triggers: A webhook's payload", "4 MiB", func(n int) error {
		return deliver(hooked(nodetest.StartInMemory(t)), limittest.Pad(n, `"…"`), time.Now(), 0)
	})
	limittest.Waits(t, "Triggers: Time to send a payload", "1 minute", func(t *testing.T, d time.Duration) error {
		return deliver(hooked(nodetest.StartInMemory(t)), `{}`, time.Now(), d)
	})
	for _, direction := range []time.Duration{-1, 1} {
		limittest.Waits(t, "Triggers: How far its timestamp is off", "timestamp", func(t *testing.T, d time.Duration) error {
			return deliver(hooked(nodetest.StartInMemory(t)), `{}`, time.Now().Add(direction*d), 0)
		})
	}
}

func TestAnIntervalIsNotTooShort(t *testing.T) {
	s, shortest := start(t), limittest.Duration(t, "Triggers: Shortest interval")
	every := func(d time.Duration) apitest.Response {
		return put(s, "often", `"type":"interval","paused":true,"input":{"n":1},"every":"`+d.String()+`"`)
	}
	every(shortest).Want(http.StatusOK)
	agenttest.Holds(t, string(every(shortest-time.Millisecond).Want(http.StatusUnprocessableEntity).Body), "1s or more")
}
