package e2e

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

// clusterLoad is the clients of each node. They keep trying, and note all that is acknowledged.
type clusterLoad struct {
	*cluster
	next          atomic.Int64
	enough        atomic.Bool
	ctx           context.Context
	cancel        func()
	starters, all sync.WaitGroup

	mu                     sync.Mutex
	accepted               map[int]string
	answered, acknowledged map[string]bool
}

func startClusterLoad(c *cluster) *clusterLoad {
	l := &clusterLoad{cluster: c, accepted: map[int]string{}, answered: map[string]bool{}, acknowledged: map[string]bool{}}
	l.ctx, l.cancel = context.WithCancel(c.t.Context())
	for i, node := range c.nodes {
		for range 6 {
			l.starters.Go(func() { l.startRuns(i) })
		}
		client, token := node.Client, node.PageToken("shop", "sender")
		l.all.Go(func() { l.confirm(client) })
		l.all.Go(func() { l.sendReceipts(i, token) })
	}
	return l
}

// finish returns once every request that was begun has been accepted.
func (l *clusterLoad) finish() {
	l.enough.Store(true)
	defer time.AfterFunc(2*apitest.Patience, func() { l.t.Error("a request was never accepted"); l.cancel() }).Stop()
	l.starters.Wait()
}

func (l *clusterLoad) stop() {
	l.cancel()
	l.starters.Wait()
	l.all.Wait()
}

func (l *clusterLoad) rest() bool {
	time.Sleep(25 * time.Millisecond)
	return l.ctx.Err() == nil
}

// startRuns repeats a request that failed on the next node, as a load balancer would.
func (l *clusterLoad) startRuns(home int) {
	for !l.enough.Load() && l.ctx.Err() == nil {
		n := int(l.next.Add(1))
		for _, query := range []string{"", "?wait=2s"} { // waiting paces the client
			for node := home; !l.start(l.nodes[node%3].Client, n, query) && l.rest(); {
				node++
			}
		}
	}
}

func (l *clusterLoad) start(c apitest.Client, n int, query string) bool {
	response, err := c.Try(http.MethodPost, "/api/flows/order/runs"+query, fmt.Sprintf(`{"input": {"n": %d}}`, n), "Idempotency-Key", fmt.Sprint(n))
	if err != nil || response.Status == http.StatusServiceUnavailable {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	id := response.Field("id").String()
	if before, known := l.accepted[n]; id == "" || known && before != id || response.Field("error").Exists() {
		l.cancel()
		l.t.Errorf("request %d was accepted as %q, and then answered %d %s", n, before, response.Status, response.Body)
	}
	l.accepted[n] = id
	return true
}

// confirm races the other nodes' clients to say yes to every confirmation.
func (l *clusterLoad) confirm(c apitest.Client) {
	for l.rest() {
		inbox, _ := c.Try(http.MethodGet, "/api/inputs?limit=1000", nil)
		var answers sync.WaitGroup
		for _, input := range inbox.Field(`value.#(type=="confirmation")#`).Array() {
			answers.Go(func() {
				id := input.Get("id").String()
				response, _ := c.Try(http.MethodPost, fmt.Sprintf("/api/flowRuns/%s/inputs/%s/response", input.Get("runId"), id), `{"value": true}`)
				if response.Status == http.StatusAccepted && l.note(l.answered, id) {
					l.t.Errorf("question %s took two answers", id)
				}
			})
		}
		answers.Wait()
	}
}

func (l *clusterLoad) note(set map[string]bool, id string) (again bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	again, set[id] = set[id], true
	return again
}

// sendReceipts plays a tab that sends each receipt until some node acknowledges it.
func (l *clusterLoad) sendReceipts(tab int, token string) {
	for node, n := tab, 0; l.rest(); node++ {
		conn, _, err := websocket.Dial(l.ctx, l.nodes[node%3].URL+wire.Path, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {tabtest.Origin}}})
		if err != nil {
			continue
		}
		for err = wsjson.Write(l.ctx, conn, tabtest.Hello("shop", token, fmt.Sprint("tab", tab))); err == nil && l.rest(); {
			id := fmt.Sprintf("r-%d-%d", tab, n)
			var m wire.Message
			for err = wsjson.Write(l.ctx, conn, tabtest.Receipt(page.Receipt{ID: id})); err == nil && m.Type != wire.Ack; {
				err = wsjson.Read(l.ctx, conn, &m)
			}
			if err == nil {
				l.note(l.acknowledged, id)
				n++
			}
		}
		_ = conn.CloseNow()
	}
}

// checkRuns checks every accepted run through each node in turn, and returns how many have a payment in doubt.
func (l *clusterLoad) checkRuns() int64 {
	const checkers = 12
	var doubts atomic.Int64
	var checking sync.WaitGroup
	for i := range checkers {
		checking.Go(func() {
			l.t.Run("runs", func(t *testing.T) {
				c := l.nodes[i%3].Client
				c.T = t
				for n, id := range l.accepted {
					if n%checkers == i {
						doubts.Add(int64(l.world.check(t, c, n, id)))
					}
				}
			})
		})
	}
	checking.Wait()
	return doubts.Load()
}

func (l *clusterLoad) checkNothingIsLost() {
	c := l.nodes[0].Client
	if stored := len(listAll(c, "/api/flowRuns?flowId=order&limit=1000")); stored != len(l.accepted) {
		l.t.Errorf("%d runs are stored for %d accepted requests", stored, len(l.accepted))
	}
	for path, acknowledged := range map[string]map[string]bool{"/api/inputs?status=answered&limit=1000": l.answered, "/api/receipts?limit=1000": l.acknowledged} {
		copies := map[string]int{}
		for _, item := range listAll(c, path) {
			copies[gjson.GetBytes(item, "id").String()]++
		}
		for id := range acknowledged {
			if copies[id] != 1 {
				l.t.Errorf("%s was acknowledged, and %s lists it %d times", id, path, copies[id])
			}
		}
		if len(acknowledged) == 0 {
			l.t.Errorf("nothing in %s was acknowledged", path)
		}
	}
}
