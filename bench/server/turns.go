package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

func init() { rows["turns"] = agentTurns }

const (
	chatRounds  = 9
	wordsInTurn = 50
)

// chats is a server whose agents talk to a local model that answers at once.
type chats struct {
	*stepwell
	words atomic.Int64 // in each answer, one to a chunk
}

// agentTurns measures group chats, started over HTTP, whose turns are streamed
// through the OpenAI adapter. A turn's time is the whole run's over its turns,
// so it includes the local model's own work and both of the turn's commits.
func agentTurns(ctx context.Context, dir string) ([]line, error) {
	s, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	c := &chats{stepwell: s}
	c.words.Store(wordsInTurn)
	model := httptest.NewServer(http.HandlerFunc(c.answer))
	defer model.Close()
	if err := s.call(http.MethodPut, "/api/models/default", fmt.Sprintf(`{"provider": "openai", "model": "instant", "baseUrl": %q}`, model.URL), nil); err != nil {
		return nil, err
	}
	var lines []line
	for _, participants := range []int{2, 16} {
		more, err := c.compareLengths(ctx, participants)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	streaming, err := c.commitsPerToken()
	return append(lines, streaming), err
}

func (c *chats) answer(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	const word = `data: {"id":"1","object":"chat.completion.chunk","model":"instant","choices":[{"index":0,"delta":{"content":"word "},"finish_reason":null}]}` + "\n\n"
	fmt.Fprint(w, strings.Repeat(word, int(c.words.Load())), `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
}

func chatName(participants, turns int) string { return fmt.Sprintf("chat-%d-%d", participants, turns) }

func (c *chats) publishChat(participants, turns int) error {
	names := make([]string, participants)
	for i := range names {
		names[i] = fmt.Sprint("agent-", i)
		if err := c.call(http.MethodPut, "/api/agents/"+names[i], `{"instructions": "Talk."}`, nil); err != nil {
			return err
		}
	}
	list, _ := json.Marshal(names) // strings always encode
	return c.publish(chatName(participants, turns),
		fmt.Sprintf(`{"flowKind": "orchestration", "participants": %s, "pattern": {"strategy": "groupChat", "maximumIterations": %d}}`, list, turns))
}

// chat runs one chat, checks that every turn is whole, and returns its id and its time per turn.
func (c *chats) chat(participants, turns int) (string, time.Duration, error) {
	var run struct {
		ID     string
		Output struct {
			Participants []struct{ Turns []struct{ Output string } }
		}
	}
	began := time.Now()
	err := c.call(http.MethodPost, "/api/flows/"+chatName(participants, turns)+"/runs?wait=60s", `{"input": {"prompt": "Begin."}}`, &run)
	took, whole := time.Since(began), 0
	for _, participant := range run.Output.Participants {
		for _, turn := range participant.Turns {
			if turn.Output == strings.Repeat("word ", int(c.words.Load())) {
				whole++
			}
		}
	}
	if err == nil && whole != turns {
		err = fmt.Errorf("run %s has %d whole turns, want %d", run.ID, whole, turns)
	}
	return run.ID, took / time.Duration(turns), err
}

// compareLengths sets a chat of 100 turns against one of 10, in time and in stored bytes per turn.
func (c *chats) compareLengths(ctx context.Context, participants int) ([]line, error) {
	lengths := [2]int{10, 100}
	var times [2][]time.Duration
	var stored [2]float64
	for _, turns := range lengths {
		if err := c.publishChat(participants, turns); err != nil {
			return nil, err
		}
	}
	for range chatRounds {
		for i, turns := range lengths {
			id, took, err := c.chat(participants, turns)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
			if stored[i], err = storedBytes(c.DB.Read(ctx), id); err != nil {
				return nil, err
			}
			stored[i] /= float64(turns)
		}
	}
	short, long := median(times[0]).Seconds()*1000, median(times[1]).Seconds()*1000
	return []line{
		{fmt.Sprintf("Time per turn, %d participants, 100 turns", participants), fmt.Sprintf("%.2f ms", long), fmt.Sprintf("10 turns %.2f ms", short),
			fmt.Sprintf("%.2fx", long/short), "within 2x", long/short <= 2},
		{"  stored per turn", fmt.Sprintf("%.0f B", stored[1]), fmt.Sprintf("10 turns %.0f B", stored[0]),
			fmt.Sprintf("%.2fx", stored[1]/stored[0]), "within 1.1x", stored[1]/stored[0] <= 1.1},
	}, nil
}

func storedBytes(db store.Reader, runID string) (size float64, err error) {
	err = db.QueryRow(`SELECT SUM(length(run_id) + length(type) + length(step) + length(COALESCE(data, '')) + length(COALESCE(value, '')))
		FROM run_events WHERE run_id = $1`, runID).Scan(&size)
	return size, err
}

// commitsPerToken counts the commits of one chat with answers of 1,000 tokens, and of one token.
func (c *chats) commitsPerToken() (line, error) {
	var commits [2]int64
	for i, words := range []int64{1000, 1} {
		c.words.Store(words)
		before := c.DB.Commits()
		if _, _, err := c.chat(2, 10); err != nil {
			return line{}, err
		}
		commits[i] = c.DB.Commits() - before
	}
	return line{"Commits for 10 turns of 1,000 tokens", fmt.Sprint(commits[0]), fmt.Sprint("of 1 token ", commits[1]),
		fmt.Sprintf("%.4f a token", float64(commits[0]-commits[1])/9990), "0", commits[0] <= commits[1]}, nil
}
