package assistant

import (
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// MaxMessages bounds one conversation.
	MaxMessages = 200
	// maxAtOnce bounds one user's answers in the making. Tokens are counted only as
	// they are used, so this also bounds how far past the daily limit they can go.
	maxAtOnce  = 3
	rateWindow = time.Minute
)

// admit refuses one more attempt by a user who has reached a limit.
func admit(db store.Reader, user auth.Subject, settings AssistantSettings) error {
	var recent, working, tokens int
	now := store.Now()
	err := db.QueryRow(`SELECT
			CAST(COALESCE(SUM(CASE WHEN m.asked_at > $3 THEN m.attempts ELSE 0 END), 0) AS BIGINT),
			COUNT(CASE WHEN r.status IN ('Pending', 'Running') THEN 1 END),
			CAST(COALESCE(SUM(t.tokens), 0) AS BIGINT)
		FROM conversation_messages m JOIN runs r ON r.id = m.run_id LEFT JOIN token_use t ON t.run_id = m.run_id
		WHERE m.subject = $1 AND m.asked_at > $2`,
		user.String(), now.Add(-24*time.Hour), now.Add(-rateWindow)).Scan(&recent, &working, &tokens)
	switch {
	case err != nil:
		return err
	case tokens >= settings.TokensPerDay:
		return fault.New(fault.Overloaded, "you have used the assistant's allowance of %d tokens for 24 hours; try again later", settings.TokensPerDay)
	case recent >= settings.MessagesPerMinute:
		return fault.New(fault.Overloaded, "you have reached the limit of %d messages a minute; try again shortly", settings.MessagesPerMinute)
	case working >= maxAtOnce:
		return fault.New(fault.Overloaded, "the assistant is already working on %d of your messages; wait for one, or stop it", working)
	}
	return nil
}
