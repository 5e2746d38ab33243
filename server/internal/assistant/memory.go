package assistant

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// recalledMessages and recalledBytes bound what an agent reads of a conversation.
	// It always gets the message before, whatever its size.
	recalledMessages = 30
	recalledBytes    = 64 << 10
	// maxNews bounds the receipts that an agent is told of with a message, and newsBytes their size.
	maxNews   = 5
	newsBytes = 8000
	// newsWindow is how far back the first message of a conversation looks for them.
	newsWindow = 10 * time.Minute
)

// memory is what came before a message.
type memory struct {
	messages []models.Message
	since    time.Time // when the last of them was sent
}

// recall returns the transcripts of the messages before one, whole or not at all.
func (s *Service) recall(ctx context.Context, runID string) (memory, error) {
	earlier, err := store.All(s.DB.Read(ctx), func(row store.Row) (m memory, err error) {
		err = row.Scan(store.JSON(&m.messages), &m.since)
		return m, err
	}, `SELECT e.transcript, e.asked_at FROM conversation_messages m JOIN conversation_messages e
			ON e.subject = m.subject AND e.conversation = m.conversation AND e.conversation <> '' AND e.ordinal < m.ordinal
		WHERE m.run_id = $1 ORDER BY e.ordinal DESC LIMIT $2`, runID, recalledMessages)
	if len(earlier) == 0 {
		return memory{since: store.Now().Add(-newsWindow)}, err
	}
	past, size := memory{since: earlier[0].since}, 0
	for i, one := range earlier {
		for _, message := range one.messages {
			size += len(message.Text)
			for _, call := range message.Calls {
				size += len(call.Arguments)
			}
		}
		if i > 0 && size > recalledBytes {
			break
		}
		past.messages = slices.Concat(one.messages, past.messages)
	}
	return past, err
}

func (s *Service) remember(ctx context.Context, runID string, transcript []models.Message) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE conversation_messages SET transcript = $2 WHERE run_id = $1 AND conversation <> ''`, runID, store.JSON(transcript))
		return err
	})
}

// news tells of what the tab has run since the last message and the agent has not
// heard of: a flow that was stopped, or one that the person ran or resumed by hand.
func (s *Service) news(ctx context.Context, r *runs.Run, past memory) (string, error) {
	user := auth.Principal{Kind: auth.KindPage, Subject: r.Subject()}
	found, _, err := s.Receipts.List(auth.With(ctx, user), receipts.Filter{Limit: 4 * maxNews})
	var news []any
	for _, receipt := range found {
		told := slices.ContainsFunc(past.messages, func(m models.Message) bool { return strings.Contains(m.Text, receipt.ID) })
		ours := receipt.Via == "assistant" || receipt.RunID != "" && s.checkOwn(auth.With(ctx, user), receipt.RunID) == nil && len(past.messages) > 0
		if ours && !told && receipt.Tab == r.Tab() && receipt.ReceivedAt.After(past.since) && len(news) < maxNews {
			news = append(news, map[string]any{"id": receipt.ID, "action": receipt.Action, "args": receipt.Args, "ok": receipt.OK, "error": receipt.Error})
		}
	}
	if len(news) == 0 {
		return "", err
	}
	return "Receipts that you have not seen, newest first:\n" + agents.PageContent(news, newsBytes) + "\n\n", err
}

// plainHistory is the conversation so far as text, for a flow that answers.
func (s *Service) plainHistory(ctx context.Context, conversation string) (string, error) {
	messages, err := s.latest(ctx, conversation, recalledMessages)
	var history string
	for _, message := range slices.Backward(messages) {
		if !message.Status.Ended() {
			continue // it is the message being sent, repeated under its idempotency key
		}
		text := fmt.Sprintf("Person: %s\n", message.Text)
		for _, part := range message.Parts {
			if part.Text != "" {
				text += fmt.Sprintf("Assistant: %s\n", part.Text)
			}
		}
		if history != "" && len(history)+len(text) > recalledBytes {
			break
		}
		history = text + history
	}
	return history, err
}
