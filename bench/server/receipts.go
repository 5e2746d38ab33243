package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/subtle"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

func init() { rows["receipts"] = receiptRate }

// orderReceipt is a receipt of the four-step order flow, with a place for its id.
const orderReceipt = `{"ok":true,"id":"%s","action":"update_order_note","args":{"note":"Leave at the side door","orderId":"SO-1002"},` +
	`"kind":"write","at":1798885000000,"ms":4.1,"approvals":[{"action":"update_order_note","kind":"write","answer":"granted"}],` +
	`"flow":{"completed":4,"total":4,"steps":[` +
	`{"index":1,"action":"filter_all","desc":"Show all orders","status":"done","effect":"dispatched","ms":0.7},` +
	`{"index":2,"action":"open_order@SO-1002","desc":"Open the order","status":"done","effect":"dispatched","ms":0.9},` +
	`{"index":3,"action":"note_input","desc":"Type the note","args":{"text":"Leave at the side door"},"status":"done","effect":"verified","ms":1.1},` +
	`{"index":4,"action":"save_note","desc":"Save the note","status":"done","effect":"verified","ms":1.2}]},` +
	`"changed":{"observed":true,"records":{"updated":{"SO-1002":{"note":{"old":"","new":"Leave at the side door"}}}},"state":{},"actions":{},"page":{}}}`

var beforeID, afterID, _ = strings.Cut(orderReceipt, "%s")

// receiptRate has each of 1,000 tabs wait for one acknowledgement before it sends
// its next receipt. The peer has no sockets, no parsing and no indexes.
func receiptRate(ctx context.Context, dir string) ([]line, error) {
	const sockets = 1000
	s, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	conns, err := s.connectTabs(ctx, sockets)
	if err != nil {
		return nil, err
	}
	bare, err := bareInserts(dir)
	if err != nil {
		return nil, err
	}
	tabs := make([]sender, sockets)
	for i := range tabs {
		tabs[i].tab = <-conns
		tabs[i].answers = bufio.NewReaderSize(tabs[i].transport, 256)
	}
	var rates, peers []float64
	var acked, stored int
	for range 5 {
		began := time.Now()
		count, err := sendReceipts(tabs, time.Second)
		acked, rates = acked+count, append(rates, float64(count)/time.Since(began).Seconds())
		peer, failed := load(1, time.Second, bare)
		if peers = append(peers, peer.perSecond); err != nil || failed != nil {
			return nil, errors.Join(err, failed)
		}
	}
	if err := s.DB.Read(ctx).QueryRow(`SELECT count(*) FROM receipts`).Scan(&stored); err != nil || stored != acked {
		return nil, errors.Join(err, fmt.Errorf("%d receipts were acknowledged and %d stored", acked, stored))
	}
	rate, peer := median(rates), median(peers)
	return []line{{
		Work: "Receipts acknowledged, 1,000 sockets", Ours: fmt.Sprintf("%.0f/s", rate), Peer: fmt.Sprintf("a commit per insert %.0f/s", peer),
		Ratio: fmt.Sprintf("%.1fx", rate/peer), Target: "3x", Met: rate >= 3*peer,
	}}, nil
}

// sendReceipts goes round the tabs for a while, and returns once every receipt is acknowledged.
// The tabs share the server's cores, so one goroutine plays them all.
func sendReceipts(tabs []sender, length time.Duration) (acked int, err error) {
	var frame []byte
	for began, more := time.Now(), true; more; {
		more = time.Since(began) < length
		for i := range tabs {
			if tabs[i].id != "" {
				acked, err = acked+1, tabs[i].awaitAck()
			}
			if more && err == nil {
				frame, err = tabs[i].send(frame[:0])
			}
			if err != nil {
				return 0, err
			}
		}
	}
	return acked, nil
}

// A sender is a tab with at most one receipt under way. It makes its own frames, as
// a websocket library would take a tenth of the two cores.
type sender struct {
	tab
	answers *bufio.Reader
	id      string
}

const (
	wholeText = 0x81 // the first byte of a text frame that is a whole message
	masked    = 0x80
	twoBytes  = 126 // as a length, says that the real one follows in 16 bits
)

var mask = bytes.Repeat([]byte{0x5e, 0xed, 0x0f, 0xf1}, 1024)

func (s *sender) send(frame []byte) ([]byte, error) {
	s.id = page.NewReceiptID(time.Now().UnixMilli())
	frame = append(append(frame, wholeText, masked|twoBytes, 0, 0), mask[:4]...)
	for _, part := range []string{`{"type":"receipt","id":"`, s.id, `","receipt":`, beforeID, s.id, afterID, `}`} {
		frame = append(frame, part...)
	}
	binary.BigEndian.PutUint16(frame[2:], uint16(subtle.XORBytes(frame[8:], frame[8:], mask)))
	_, err := s.transport.Write(frame)
	return frame, err
}

// awaitAck passes over short frames about other things.
func (s *sender) awaitAck() error {
	for s.id != "" {
		frame, err := s.answers.Peek(2)
		if err == nil {
			frame, err = s.answers.Peek(2 + int(frame[1]))
		}
		if err != nil {
			return err
		} else if string(frame[2:]) == `{"type":"ack","ids":["`+s.id+`"]}` {
			s.id = ""
		} else if frame[0] != wholeText || frame[1] >= twoBytes || bytes.Contains(frame, []byte(s.id)) {
			return fmt.Errorf("a receipt was answered with %q", frame)
		}
		_, _ = s.answers.Discard(len(frame)) // they are buffered
	}
	return nil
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
