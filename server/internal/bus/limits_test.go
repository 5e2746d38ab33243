package bus

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestANodeIsGoneAfterItsSilence(t *testing.T) {
	limittest.Waits(t, "Cluster: A node's silence on the bus", "gone", func(_ *testing.T, d time.Duration) error {
		l := &listener{&Postgres{log: slog.New(slog.DiscardHandler)}, map[string]*peer{}}
		gone := record(l, Gone)
		l.hear(packet{Node: "other", Serial: 1})
		for range d / heartbeat {
			l.countSilence()
		}
		return limittest.ErrorIf(len(gone()) > 0, "it is gone")
	})
}

func TestNewsThatDoesNotFitIsMissed(t *testing.T) {
	limittest.Refuses(t, "Cluster: News waiting to go to other nodes", "missed", func(n int) error {
		from, to := &speaker{Postgres: &Postgres{company: true}}, &listener{&Postgres{}, map[string]*peer{}}
		heard, missed := record(to, "t"), record(to, Missed)
		from.Publish("t", make([]byte, n-2*len("t")))
		from.Publish("t", nil)
		to.hear(from.take(false))
		if len(heard())+len(missed()) != 2 {
			t.Errorf("%d messages arrived, and %d gaps", len(heard()), len(missed()))
		}
		return limittest.ErrorIf(len(missed()) > 0, "news was missed")
	})
}
