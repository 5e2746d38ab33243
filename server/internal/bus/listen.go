package bus

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// A listener hears packets, and keeps track of the nodes that send them.
type listener struct {
	*Postgres
	peers map[string]*peer
}

type peer struct {
	serial int64 // of its last packet
	silent int   // our heartbeats since then
}

func (b *Postgres) listen(ctx context.Context, conn *pgx.Conn) {
	l := &listener{b, map[string]*peer{}}
	for {
		err := l.hearAll(ctx, conn)
		if hangUp(conn); ctx.Err() != nil {
			return
		}
		b.log.Warn("this node has stopped hearing from the database, and is reconnecting", "error", err)
		for err != nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(retryPause):
				conn, err = b.dial(ctx, "LISTEN "+channel)
			}
		}
		b.log.Info("this node hears from the database again")
		b.local.Publish(Missed, nil)
	}
}

func (l *listener) hearAll(ctx context.Context, conn *pgx.Conn) error {
	var parts assembler
	for {
		waiting, cancel := context.WithTimeout(ctx, patience)
		notification, err := conn.WaitForNotification(waiting)
		if cancel(); err != nil {
			return err
		}
		switch p, whole, err := parts.add(notification.Payload); {
		case err != nil:
			l.log.Warn("a notification cannot be read", "channel", channel, "error", err)
		case whole && p.Node != l.node:
			l.hear(p)
		case whole && p.Beat:
			l.countSilence()
		}
	}
}

func (l *listener) hear(p packet) {
	from := l.peers[p.Node]
	if from == nil {
		from = &peer{}
		l.peers[p.Node] = from
		l.noteCompany()
		Nudge(l.pending) // so that it learns of us without waiting for a heartbeat
	}
	gap := p.Serial != from.serial+1
	*from = peer{serial: p.Serial}
	for _, m := range p.Messages {
		l.local.Publish(m.Topic, m.Payload)
	}
	if p.Last {
		l.forget(p.Node)
	}
	if gap {
		l.local.Publish(Missed, nil)
	}
}

func (l *listener) countSilence() {
	for node, p := range l.peers {
		if p.silent++; p.silent > missedBeats {
			l.log.Warn("another node has gone silent", "node", node)
			l.forget(node)
			l.local.Publish(Missed, nil) // it may have committed more than it lived to tell
		}
	}
}

func (l *listener) forget(node string) {
	delete(l.peers, node)
	l.noteCompany()
	l.local.Publish(Gone, []byte(node))
}

func (l *listener) noteCompany() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.company = len(l.peers) > 0
}
