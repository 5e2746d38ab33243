package assistant

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const titleLength = 80

// Draft is what a person writes.
type Draft struct {
	Text string `json:"text" minLength:"1" maxLength:"16000"`
	Tab  string `json:"tab,omitempty" maxLength:"128" doc:"The tab to act in. By default it is the user's last-focused one."`
}

// input is the input of a message's run.
type input struct {
	Prompt  string `json:"prompt"`
	History string `json:"history,omitempty"`
}

var errBusy = fault.New(fault.Conflict, "the last message is still being answered; wait for it, or stop it")

// Send adds a message to a conversation, which its first message creates. It returns
// once the message and its run are on disk; neither exists without the other.
func (s *Service) Send(ctx context.Context, conversation string, draft Draft, idempotencyKey string) (Message, error) {
	user := auth.From(ctx).Subject
	if strings.TrimSpace(draft.Text) == "" {
		return Message{}, fault.Fields{{Path: "text", Message: "is blank"}}.Err("the message cannot be sent")
	}
	settings, err := s.enabledSettings(ctx)
	if err != nil {
		return Message{}, err
	}
	snapshot, takesHistory, err := s.pin(ctx, settings)
	if err != nil {
		return Message{}, err
	}
	in := input{Prompt: draft.Text}
	if takesHistory {
		if in.History, err = s.plainHistory(ctx, conversation); err != nil {
			return Message{}, err
		}
	}
	request := runs.Request{Snapshot: snapshot, Tab: draft.Tab, Also: func(tx *store.Tx, runID string) error {
		if err := admit(tx, user, settings); err != nil {
			return err
		}
		return add(tx, user, conversation, runID, draft.Text)
	}}
	request.Input, _ = json.Marshal(in) // strings always encode
	if idempotencyKey != "" {
		request.IdempotencyKey = "conversation " + conversation + "\n" + idempotencyKey
	}
	run, err := s.Runs.Start(ctx, request)
	if err != nil {
		return Message{}, err
	}
	return s.message(ctx, run.ID)
}

func (s *Service) enabledSettings(ctx context.Context) (AssistantSettings, error) {
	settings, err := s.Settings(ctx, auth.From(ctx).Subject.App)
	if err == nil && settings.Disabled {
		err = errDisabled
	}
	return settings, err
}

func add(tx *store.Tx, user auth.Subject, conversation, runID, text string) error {
	var count, ended int
	err := tx.QueryRow(`SELECT COUNT(*), COUNT(r.ended_at) FROM conversation_messages m JOIN runs r ON r.id = m.run_id
		WHERE m.subject = $1 AND m.conversation = $2 AND m.conversation <> ''`, user.String(), conversation).Scan(&count, &ended)
	switch {
	case err != nil:
		return err
	case ended < count:
		return errBusy
	case count >= MaxMessages:
		return fault.New(fault.Conflict, "this conversation has reached its limit of %d messages; start a new one", MaxMessages)
	}
	said := []models.Message{{Role: models.RoleUser, Text: text}} // stands if the run is stopped before it begins
	added, err := tx.Exec(`INSERT INTO conversation_messages (run_id, subject, conversation, ordinal, attempts, asked_at, transcript)
		VALUES ($1, $2, $3, $4, 1, $5, $6) ON CONFLICT DO NOTHING`, runID, user.String(), conversation, count, store.Now(), store.JSON(said))
	if added == 0 {
		return cmp.Or[error](err, errBusy)
	}
	title := page.Clip(strings.Join(strings.Fields(strings.ReplaceAll(text, "\x00", "")), " "), titleLength)
	_, err = tx.Exec(`INSERT INTO conversations (subject, id, title, last_message, updated_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (subject, id) DO UPDATE SET last_message = excluded.last_message, updated_at = excluded.updated_at`,
		user.String(), conversation, title, runID, store.Now())
	return err
}

// Stop ends the answering of a message, and cancels what it has running in the page.
// One that has just ended stays as it is.
func (s *Service) Stop(ctx context.Context, id string) (Message, error) {
	if err := s.checkOwn(ctx, id); err != nil {
		return Message{}, err
	}
	if err := s.Runs.Cancel(ctx, id); err != nil && !fault.Is(err, fault.Conflict) {
		return Message{}, err
	}
	return s.message(ctx, id)
}

// Retry answers a conversation's last message again from where that failed. What
// was done stands. It counts as a message towards the user's limits.
func (s *Service) Retry(ctx context.Context, id string) (Message, error) {
	user := auth.From(ctx).Subject
	settings, err := s.enabledSettings(ctx)
	if err = cmp.Or(err, s.checkOwn(ctx, id)); err != nil {
		return Message{}, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		if err := admit(tx, user, settings); err != nil {
			return err
		}
		changed, err := tx.Exec(`UPDATE conversation_messages SET attempts = CASE WHEN asked_at > $4 THEN attempts + 1 ELSE 1 END, asked_at = $3
			WHERE run_id = $2 AND EXISTS (SELECT 1 FROM conversations WHERE subject = $1 AND last_message = $2)`,
			user.String(), id, store.Now(), store.Now().Add(-rateWindow))
		if changed == 0 {
			return cmp.Or[error](err, fault.New(fault.Conflict, "only the last message of a conversation can be tried again"))
		}
		return nil
	})
	if err == nil {
		err = s.Runs.Retry(ctx, id, "")
	}
	if err != nil {
		return Message{}, err
	}
	return s.message(ctx, id)
}
