package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

// Each round sends what is not yet acknowledged, as an outbox does, and kills the
// server in mid-stream. Acknowledgements still on their way are lost with it.
func TestKillingTheServerLosesAndRepeatsNoReceipt(t *testing.T) {
	rounds := 4
	if os.Getenv("STEPWELL_SOAK") != "" {
		rounds = 50
	}
	s := server.Start(t)
	s.PutApp("shop", tabtest.Origin)
	token, random := s.PageToken("shop", "ada"), rand.New(rand.NewPCG(1, 2))
	var made []string
	acked := map[string]bool{}
	for round := range rounds + 1 {
		for range 500 {
			made = append(made, fmt.Sprint("r", len(made)))
		}
		var outbox []string
		for _, id := range made {
			if !acked[id] {
				outbox = append(outbox, id)
			}
		}
		tab, sent := tabtest.Connect(t, s.URL, "shop", token, "tab"), make(chan struct{})
		go func() {
			defer close(sent)
			for _, id := range outbox {
				if wsjson.Write(t.Context(), tab.Conn, tabtest.Receipt(page.Receipt{ID: id, Action: "save"})) != nil {
					return // the server was killed
				}
			}
		}()
		enough := len(acked) + 1 + random.IntN(len(outbox)/2)
		if round == rounds {
			enough = len(made)
		}
		for len(acked) < enough {
			for _, id := range tab.Await("ack").IDs {
				acked[id] = true
			}
		}
		s.Restart()
		<-sent
		copies := storedCopies(s)
		for _, id := range made {
			if copies[id] > 1 || acked[id] && copies[id] == 0 {
				t.Fatalf("after kill %d, %s is stored %d times (acknowledged: %v)", round+1, id, copies[id], acked[id])
			}
		}
		t.Logf("kill %d: %d acknowledged, %d stored", round+1, len(acked), len(copies))
	}
}

func storedCopies(s *server.Server) map[string]int {
	copies := map[string]int{}
	for path := "/api/receipts?limit=1000"; path != ""; {
		list := s.Get(path)
		for _, id := range list.Field("value.#.id").Array() {
			copies[id.String()]++
		}
		path = list.Field("nextLink").String()
	}
	return copies
}

func TestTheServerGreetsOnceAndStopsCleanly(t *testing.T) {
	s := server.Start(t)
	visitor, link := s.As(""), strings.TrimPrefix(s.SignInURL, s.URL)
	visitor.Get("/healthz")
	visitor.Get("/readyz")
	visitor.Do(http.MethodHead, link, nil).Want(http.StatusOK)
	visitor.Do(http.MethodGet, link, nil).Want(http.StatusSeeOther)
	visitor.Do(http.MethodGet, link, nil).Want(http.StatusUnauthorized)

	s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "ada"), "tab")
	if status := s.Stop(); status != 0 {
		t.Errorf("it exited with %d", status)
	}
	if closed := tab.AwaitClose(); closed.Code != websocket.StatusGoingAway {
		t.Errorf("the tab was told %v", closed)
	}

	if s.Restart(); s.SignInURL != "" {
		t.Error("it printed a sign-in link although it has an admin")
	}
	another, err := s.Command("signin", "--public-url", s.URL).Output()
	if err != nil {
		t.Fatal(err)
	}
	visitor.Do(http.MethodGet, strings.TrimPrefix(strings.TrimSpace(string(another)), s.URL), nil).Want(http.StatusSeeOther)
}
