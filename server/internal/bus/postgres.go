package bus

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	channel = "stepwell_bus"
	// A node that has nothing to say says so this often.
	heartbeat = time.Second
	// A node counts as gone once we have heard this many of our own heartbeats and
	// none of its. Ours come back the same way, so our own pause or outage counts none.
	missedBeats = 4
	// patience bounds a round trip, and the silence on a connection that is thought alive.
	patience   = 10 * time.Second
	retryPause = 200 * time.Millisecond
	// maxUnsentBytes bounds what waits for the database. Past it, other nodes are told Missed.
	maxUnsentBytes = 64 << 20
)

// Postgres is the Bus of the nodes that share a database. This node's subscribers
// get a message at once, as from a Local; other nodes' get it through NOTIFY, in
// the order that it was published in, or else get Missed.
type Postgres struct {
	local  Local
	node   string
	config *pgx.ConnConfig
	log    *slog.Logger

	stop    context.CancelFunc
	running sync.WaitGroup
	pending chan struct{}

	mu      sync.Mutex
	unsent  []message
	bytes   int
	dropped bool // messages were left out since the last packet
	company bool // another node is known to listen
}

// Connect returns a bus that is listening. It uses two connections of its own.
func Connect(ctx context.Context, pool *pgxpool.Pool, log *slog.Logger) (*Postgres, error) {
	b := &Postgres{node: rand.Text(), config: pool.Config().ConnConfig, log: log, pending: make(chan struct{}, 1)}
	conn, err := b.dial(ctx, "LISTEN "+channel)
	if err != nil {
		return nil, err
	}
	ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	b.running.Go(func() { b.listen(ctx, conn) })
	b.running.Go(func() { b.speak(ctx) })
	return b, nil
}

func (b *Postgres) dial(ctx context.Context, setup string) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, b.config)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, setup); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func hangUp(conn *pgx.Conn) {
	if conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx) // the socket closes whatever this says
}

// Node implements Bus.
func (b *Postgres) Node() string { return b.node }

// Subscribe implements Bus.
func (b *Postgres) Subscribe(topic string, receive func([]byte)) (cancel func()) {
	return b.local.Subscribe(topic, receive)
}

// Publish implements Bus.
func (b *Postgres) Publish(topic string, payload []byte) {
	b.mu.Lock()
	if b.company && b.bytes < maxUnsentBytes {
		b.unsent, b.bytes = append(b.unsent, message{topic, payload}), b.bytes+len(topic)+len(payload)
		Nudge(b.pending)
	} else {
		b.dropped = true
	}
	b.mu.Unlock()
	b.local.Publish(topic, payload)
}

// Close sends what is left, if the database takes it at once, and says goodbye.
func (b *Postgres) Close() error {
	b.stop()
	b.running.Wait()
	return nil
}
