package bus

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	goleak.VerifyTestMain(m)
}

// pair returns two nodes that have heard of each other.
func pair(t *testing.T) (a, b *Postgres, pool *pgxpool.Pool) {
	pool, err := pgxpool.New(t.Context(), pgtest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	var nodes [2]*Postgres
	for i := range nodes {
		if nodes[i], err = Connect(t.Context(), pool, slog.New(slog.NewTextHandler(t.Output(), nil))); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = nodes[i].Close() })
	}
	reach(t, nodes[0], nodes[1])
	reach(t, nodes[1], nodes[0])
	return nodes[0], nodes[1], pool
}

func reach(t *testing.T, from, to Bus) {
	var heard atomic.Bool
	defer to.Subscribe("hello", func([]byte) { heard.Store(true) })()
	apitest.Eventually(t, "a message gets through", func() bool { from.Publish("hello", nil); return heard.Load() })
}

func record(b Bus, topic string) func() [][]byte {
	var mu sync.Mutex
	var got [][]byte
	b.Subscribe(topic, func(payload []byte) { mu.Lock(); defer mu.Unlock(); got = append(got, payload) })
	return func() [][]byte { mu.Lock(); defer mu.Unlock(); return slices.Clone(got) }
}

func TestMessagesOfAnySizeArriveOnceAndInOrder(t *testing.T) {
	a, b, _ := pair(t)
	here, there, missed := record(a, "née\x00"), record(b, "née\x00"), record(b, Missed)
	want := [][]byte{nil, {0, 0xff}, bytes.Repeat([]byte("same"), 1<<20), nil, nil}
	for i := range 2000 {
		want = append(want, fmt.Append(nil, i))
	}
	for _, payload := range want {
		a.Publish("née\x00", payload)
	}
	reach(t, a, b)
	apitest.Eventually(t, "all have arrived", func() bool { return len(there()) >= len(want) })
	if !slices.EqualFunc(here(), want, bytes.Equal) || !slices.EqualFunc(there(), want, bytes.Equal) || len(missed()) > 1 {
		t.Errorf("sent %d; %d arrived here and %d there, with %d misses", len(want), len(here()), len(there()), len(missed()))
	}
}

func TestALostConnectionIsReportedAndMended(t *testing.T) {
	for name, query := range map[string]string{"the listener's": "LISTEN%", "the speaker's": "SELECT pg_notify%"} {
		t.Run(name, func(t *testing.T) {
			a, b, pool := pair(t)
			missed := record(b, Missed)
			ended, err := pool.Exec(t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE $1`, query)
			if err != nil || ended.RowsAffected() != 2 {
				t.Fatalf("ended %v, %v", ended, err)
			}
			apitest.Eventually(t, "the loss is reported", func() bool { a.Publish("lost", nil); return len(missed()) > 0 })
			reach(t, a, b)
		})
	}
}

func TestANodeThatStopsIsGone(t *testing.T) {
	a, b, _ := pair(t)
	last, gone := record(b, "last"), record(b, Gone)
	a.Publish("last", []byte("words"))
	_ = a.Close()
	apitest.Eventually(t, "it is gone", func() bool { return len(gone()) > 0 })
	if string(gone()[0]) != a.Node() || len(last()) != 1 {
		t.Errorf("%q is gone, after %q", gone(), last())
	}
}

func TestWhatADeadNodeLeftUnsaidIsMissed(t *testing.T) {
	t.Parallel()
	_, b, pool := pair(t)
	var gone, missed atomic.Bool
	b.Subscribe(Gone, func(node []byte) { gone.Store(string(node) == "dead") })
	b.Subscribe(Missed, func([]byte) { missed.Store(gone.Load()) })
	if _, err := pool.Exec(t.Context(), `SELECT pg_notify($1, $2)`, channel, packet{Node: "dead", Serial: 1}.pieces()[0]); err != nil {
		t.Fatal(err)
	}
	apitest.Eventually(t, "the others catch up", missed.Load)
}

func TestPiecesFitANotificationAndMakeThePacketAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payload := make([]byte, rapid.IntRange(0, 3*pieceBytes).Draw(t, "size"))
		pieces := packet{Messages: []message{{"t", payload}}}.pieces()
		var parts assembler
		for i, piece := range pieces {
			p, whole, err := parts.add(piece)
			if err != nil || len(piece) >= 8000 || whole != (i == len(pieces)-1) || whole && !bytes.Equal(p.Messages[0].Payload, payload) {
				t.Fatalf("piece %d of %d, of %d bytes: whole is %v, %v", i+1, len(pieces), len(piece), whole, err)
			}
		}
	})
}
