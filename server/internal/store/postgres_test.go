package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

func TestNodesStartTogetherAndWriteOneAtATime(t *testing.T) {
	location := Location{URL: pgtest.Database(t)}
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			s, err := location.Open(t.Context())
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for range 50 {
				err = errors.Join(err, s.Write(t.Context(), func(tx *Tx) error {
					var count int
					return errors.Join(tx.QueryRow(`SELECT count FROM write_probe`).Scan(&count), tx.Send(`UPDATE write_probe SET count = $1`, count+1))
				}))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	var count int
	if err := open(t, location).Read(t.Context()).QueryRow(`SELECT count FROM write_probe`).Scan(&count); count != 150 {
		t.Errorf("150 increments left %d (%v)", count, err)
	}
}

func TestANodeThatFreezesInATransactionHoldsNobodyUp(t *testing.T) {
	location := Location{URL: pgtest.Database(t)}
	frozen, other := open(t, location), open(t, location)
	err := frozen.Write(t.Context(), func(tx *Tx) error {
		// With PostgreSQL's own timeout off, as it is halfway through a round trip.
		err := errors.Join(tx.Send(`SET LOCAL idle_in_transaction_session_timeout = 0`), addNote(tx, 1, ""))
		exec(t, other, `INSERT INTO notes (id) VALUES (2)`)
		return err
	})
	exec(t, frozen, `INSERT INTO notes (id) VALUES (3)`)
	if got := noteIDs(t, other); !errors.Is(err, ErrUnreachable) || !slices.Equal(got, []int{2, 3}) {
		t.Errorf("the frozen write gave %v, and %v are stored", err, got)
	}
}

// cutter stands between a store and PostgreSQL. Once armed, it breaks the connection
// at the first data that holds the marker, in the direction that it was armed for.
// While it is down, it takes no new connection.
type cutter struct{ request, answer, down atomic.Bool }

func (c *cutter) before(t *testing.T, database string) string {
	address, _ := url.Parse(database)
	upstream := address.Host
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(to, from net.Conn, armed *atomic.Bool, marker string) {
		defer to.Close()
		defer from.Close()
		for data := make([]byte, 64<<10); ; {
			n, err := from.Read(data)
			if err != nil || bytes.Contains(data[:n], []byte(marker)) && armed.Swap(false) {
				return
			}
			_, _ = io.Copy(to, bytes.NewReader(data[:n]))
		}
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if c.down.Load() {
				_ = near.Close()
			} else if far, err := net.Dial("tcp", upstream); err == nil {
				go relay(far, near, &c.request, "stmtcache_") // the commit is the next prepared statement
				go relay(near, far, &c.answer, "COMMIT")
			}
		}
	}()
	address.Host = listener.Addr().String()
	return address.String()
}

func TestAWriteLearnsTheTruthAboutACommitThatWasCutOff(t *testing.T) {
	var c cutter
	s := open(t, Location{URL: c.before(t, pgtest.Database(t))})
	for id, armed := range []*atomic.Bool{&c.request, &c.answer} {
		announced := false
		err := s.Write(t.Context(), func(tx *Tx) error {
			defer armed.Store(true)
			tx.AfterCommit(func() { announced = true })
			return addNote(tx, id, "")
		})
		arrived := armed == &c.answer
		if stored := slices.Contains(noteIDs(t, s), id); armed.Load() || stored != arrived || announced != arrived || errors.Is(err, ErrUnreachable) == arrived {
			t.Errorf("a commit that arrived (%v) gave %v; stored: %v, announced: %v, cut: %v", arrived, err, stored, announced, !armed.Load())
		}
	}
}

func TestCommitsAreSyncedEvenIfTheDatabaseSaysOtherwise(t *testing.T) {
	var setting string
	s := open(t, Location{URL: pgtest.Database(t) + "&synchronous_commit=off"})
	if err := s.Write(t.Context(), func(tx *Tx) error { return tx.QueryRow(`SHOW synchronous_commit`).Scan(&setting) }); setting != "on" {
		t.Errorf("synchronous_commit is %q (%v)", setting, err)
	}
	if err := s.Write(t.Context(), func(tx *Tx) error { return addNote(tx, 1, "a\x00b") }); !fault.Is(err, fault.Invalid) {
		t.Errorf("text with a NUL gave %v", err)
	}
}

func TestABadURLIsExplainedWithoutItsPassword(t *testing.T) {
	good, _ := url.Parse(pgtest.Database(t))
	good.User = url.UserPassword("stepwell", "hunter2")
	for address, want := range map[string]string{
		"mysql://u:hunter2@127.0.0.1/x":                            "postgres://",
		"postgres://u:hunter2@127.0.0.1:x/":                        "cannot be read",
		"postgres://" + good.Host + "/hunter2@" + good.Host + "/x": "cannot be read",
		good.String(): "password authentication failed",
	} {
		if _, err := Connect(t.Context(), address); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", address, err)
		}
	}
}
