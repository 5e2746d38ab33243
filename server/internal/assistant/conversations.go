package assistant

import (
	"context"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Conversation is one user's exchange with the assistant. In a list it has no messages.
type Conversation struct {
	ID          string    `json:"id"`
	Title       string    `json:"title" doc:"The start of its first message."`
	LastMessage string    `json:"lastMessageId"`
	UpdatedAt   time.Time `json:"updatedAt"`
	Messages    []Message `json:"messages,omitempty"`
}

const selectConversations = `SELECT id, title, last_message, updated_at FROM conversations `

func scanConversation(row store.Row) (c Conversation, err error) {
	err = row.Scan(&c.ID, &c.Title, &c.LastMessage, &c.UpdatedAt)
	return c, err
}

func owner(ctx context.Context) string { return auth.From(ctx).Subject.String() }

// Conversations lists the user's, the last written to first. Before is the
// LastMessage at which an earlier page ended.
func (s *Service) Conversations(ctx context.Context, before string, limit int) ([]Conversation, error) {
	var where store.Where
	where.Equal("subject", owner(ctx))
	if before != "" {
		where.And("last_message < ?", before)
	}
	query := selectConversations + where.String() + `ORDER BY last_message DESC LIMIT ` + where.Arg(limit)
	return store.All(s.DB.Read(ctx), scanConversation, query, where.Args...)
}

// Conversation returns one with its messages, oldest first.
func (s *Service) Conversation(ctx context.Context, id string) (Conversation, error) {
	conversation, err := s.find(ctx, id)
	if err == nil {
		conversation.Messages, err = s.latest(ctx, id, MaxMessages)
	}
	return conversation, err
}

func (s *Service) find(ctx context.Context, id string) (Conversation, error) {
	conversation, err := scanConversation(s.DB.Read(ctx).QueryRow(selectConversations+`WHERE subject = $1 AND id = $2`, owner(ctx), id))
	if errors.Is(err, store.ErrNoRows) {
		err = fault.New(fault.NotFound, "there is no conversation %q", id)
	}
	return conversation, err
}

// latest returns the last messages of a conversation, oldest first.
func (s *Service) latest(ctx context.Context, conversation string, limit int) ([]Message, error) {
	ids, err := store.All(s.DB.Read(ctx), func(row store.Row) (id string, err error) {
		err = row.Scan(&id)
		return id, err
	}, `SELECT run_id FROM conversation_messages WHERE subject = $1 AND conversation = $2 AND conversation <> ''
		ORDER BY ordinal DESC LIMIT $3`, owner(ctx), conversation, limit)
	messages := make([]Message, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		messages[len(ids)-1-i], err = s.message(ctx, ids[i])
	}
	return messages, err
}

// Delete stops a conversation and takes it from the user. Its runs and receipts stay.
func (s *Service) Delete(ctx context.Context, id string) error {
	conversation, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	if _, err := s.Stop(ctx, conversation.LastMessage); err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Exec(`DELETE FROM conversations WHERE subject = $1 AND id = $2`, owner(ctx), id); err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE conversation_messages SET conversation = '', transcript = NULL
			WHERE subject = $1 AND conversation = $2 AND conversation <> ''`, owner(ctx), id); err != nil {
			return err
		}
		return auth.Audit(ctx, tx, "conversation.delete", id)
	})
}

// checkOwn refuses a run that is not a message in one of the user's conversations.
func (s *Service) checkOwn(ctx context.Context, id string) error {
	err := s.DB.Read(ctx).QueryRow(`SELECT run_id FROM conversation_messages WHERE run_id = $1 AND subject = $2 AND conversation <> ''`, id, owner(ctx)).Scan(&id)
	if errors.Is(err, store.ErrNoRows) {
		return fault.New(fault.NotFound, "there is no message %q", id)
	}
	return err
}

// Message returns one of the user's messages.
func (s *Service) Message(ctx context.Context, id string) (Message, error) {
	if err := s.checkOwn(ctx, id); err != nil {
		return Message{}, err
	}
	return s.message(ctx, id)
}
