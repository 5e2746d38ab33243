package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
)

func init() {
	rows["receipts"] = receiptRate
	rows["idle-tabs"] = idleTabs
}

const tabOrigin = "https://app.example.com"

// orderReceipt is a receipt of the four-step order flow, with a place for its id.
const orderReceipt = `{"ok":true,"id":"%s","action":"update_order_note","args":{"note":"Leave at the side door","orderId":"SO-1002"},` +
	`"kind":"write","at":1798885000000,"ms":4.1,"approvals":[{"action":"update_order_note","kind":"write","answer":"granted"}],` +
	`"flow":{"completed":4,"total":4,"steps":[` +
	`{"index":1,"action":"filter_all","desc":"Show all orders","status":"done","effect":"dispatched","ms":0.7},` +
	`{"index":2,"action":"open_order@SO-1002","desc":"Open the order","status":"done","effect":"dispatched","ms":0.9},` +
	`{"index":3,"action":"note_input","desc":"Type the note","args":{"text":"Leave at the side door"},"status":"done","effect":"verified","ms":1.1},` +
	`{"index":4,"action":"save_note","desc":"Save the note","status":"done","effect":"verified","ms":1.2}]},` +
	`"changed":{"observed":true,"records":{"updated":{"SO-1002":{"note":{"old":"","new":"Leave at the side door"}}}},"state":{},"actions":{},"page":{}}}`

// connectTabs opens one tab for each of count users, with a catalogue of 20 actions.
func (s client) connectTabs(ctx context.Context, count int) (chan *websocket.Conn, error) {
	if err := s.call(http.MethodPut, "/api/apps/shop", fmt.Sprintf(`{"origins": [%q]}`, tabOrigin), nil); err != nil {
		return nil, err
	}
	catalogue := &page.Catalogue{}
	for i := range 20 {
		catalogue.Tools = append(catalogue.Tools, page.Tool{ID: fmt.Sprint("action_", i), Desc: "Do one thing to an order", InputSchema: map[string]any{"type": "object"}})
	}
	tabs := make(chan *websocket.Conn, count)
	return tabs, repeat(32, count, func(n int) error {
		var token auth.Issued
		if err := s.call(http.MethodPost, "/api/apps/shop/page-tokens", fmt.Sprintf(`{"user": "user-%d"}`, n), &token); err != nil {
			return err
		}
		conn, _, err := websocket.Dial(ctx, s.url+wire.Path, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {tabOrigin}}})
		if err != nil {
			return err
		}
		for _, m := range []wire.Message{
			{Type: wire.Hello, Protocol: wire.Protocol, App: "shop", Token: token.Secret, Tab: "tab"},
			{Type: wire.Catalogue, Catalogue: catalogue},
			{Type: wire.Ping},
		} {
			if err := wsjson.Write(ctx, conn, m); err != nil {
				return err
			}
		}
		tabs <- conn
		return awaitFrame(ctx, conn, wire.Pong)
	})
}

func awaitFrame(ctx context.Context, conn *websocket.Conn, kind wire.Type) error {
	for {
		var m wire.Message
		if err := wsjson.Read(ctx, conn, &m); err != nil || m.Type == kind {
			return err
		}
	}
}

// receiptRate has each of 1,000 tabs wait for one acknowledgement before it sends
// its next receipt. The peer has no sockets, no parsing and no indexes.
func receiptRate(ctx context.Context, dir string) ([]line, error) {
	const sockets = 1000
	s, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	tabs, err := s.connectTabs(ctx, sockets)
	if err != nil {
		return nil, err
	}
	var acked atomic.Int64
	ours := func(int) error {
		conn := <-tabs
		defer func() { tabs <- conn }()
		id := fmt.Sprintf("rcpt_%x", rand.Uint64())
		if err := conn.Write(ctx, websocket.MessageText, fmt.Appendf(nil, `{"type":"receipt","id":"%s","receipt":`+orderReceipt+`}`, id, id)); err != nil {
			return err
		}
		acked.Add(1)
		// The tabs share the server's cores, so they do as little as they can.
		for {
			if _, frame, err := conn.Read(ctx); err != nil || string(frame) == `{"type":"ack","ids":["`+id+`"]}` {
				return err
			} else if bytes.Contains(frame, []byte(id)) {
				return fmt.Errorf("a receipt was answered with %s", frame)
			}
		}
	}
	bare, err := bareInserts(dir)
	if err != nil {
		return nil, err
	}
	var rates [2][]float64
	for range 5 {
		for i, work := range []func(int) error{ours, bare} {
			sample, err := load([]int{sockets, 1}[i], time.Second, work)
			if err != nil {
				return nil, err
			}
			rates[i] = append(rates[i], sample.perSecond)
		}
	}
	var stored int64
	if err := s.DB.Read(ctx).QueryRow(`SELECT count(*) FROM receipts`).Scan(&stored); err != nil || stored != acked.Load() {
		return nil, errors.Join(err, fmt.Errorf("%d receipts were acknowledged and %d stored", acked.Load(), stored))
	}
	rate, peer := median(rates[0]), median(rates[1])
	return []line{{
		Work: "Receipts acknowledged, 1,000 sockets", Ours: fmt.Sprintf("%.0f/s", rate), Peer: fmt.Sprintf("a commit per insert %.0f/s", peer),
		Ratio: fmt.Sprintf("%.1fx", rate/peer), Target: "3x", Met: rate >= 3*peer,
	}}, nil
}

func bareInserts(dir string) (func(int) error, error) {
	db, err := sql.Open("sqlite3", filepath.Join(dir, "bare.db")+"?_journal_mode=WAL&_synchronous=FULL")
	if err != nil {
		return nil, err
	}
	if _, err := db.Exec(`CREATE TABLE receipts (body TEXT)`); err != nil {
		return nil, err
	}
	insert, err := db.Prepare(`INSERT INTO receipts VALUES (?)`)
	return func(int) error { _, err := insert.Exec(orderReceipt); return err }, err
}

// idleTabs weighs a server in a process of its own, so the tabs' ends do not count.
func idleTabs(ctx context.Context, dir string) ([]line, error) {
	const count = 10_000
	s, err := startProcess(dir)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	before, err := s.megabytes()
	if err != nil {
		return nil, err
	}
	tabs, err := s.connectTabs(ctx, count)
	if err != nil {
		return nil, err
	}
	after, err := s.megabytes()
	if err == nil { // each must still be connected
		err = repeat(32, count, func(int) error {
			conn := <-tabs
			return errors.Join(wsjson.Write(ctx, conn, wire.Message{Type: wire.Ping}), awaitFrame(ctx, conn, wire.Pong))
		})
	}
	each := 1000 * (after - before) / count
	return []line{{Work: "10,000 idle tabs", Ours: fmt.Sprintf("%.0f KB each", each), Target: "under 64 KB", Met: each < 64}}, err
}
