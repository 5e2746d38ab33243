package assistant

import (
	"cmp"
	"context"
	"errors"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// AssistantSettings are one app's choices. With neither Agent nor Entry, the built-in agent answers.
type AssistantSettings struct {
	Agent             string `json:"agent,omitempty" maxLength:"64" doc:"The agent that answers, at its newest generation."`
	Entry             string `json:"entry,omitempty" maxLength:"64" doc:"The published entry that answers. It takes the text field prompt, and may take history."`
	Disabled          bool   `json:"disabled,omitempty" doc:"Refuse every message. The panel is then a command palette."`
	MessagesPerMinute int    `json:"messagesPerMinute,omitempty" minimum:"1" maximum:"10000" doc:"For each user; 20 by default."`
	TokensPerMessage  int    `json:"tokensPerMessage,omitempty" minimum:"1" maximum:"1000000000" doc:"200,000 by default."`
	TokensPerDay      int    `json:"tokensPerDay,omitempty" minimum:"1" maximum:"1000000000" doc:"For each user, over the last 24 hours; 2,000,000 by default."`
}

// WithDefaults fills in the limits that are not set.
func (a AssistantSettings) WithDefaults() AssistantSettings {
	a.MessagesPerMinute = cmp.Or(a.MessagesPerMinute, 20)
	a.TokensPerMessage = cmp.Or(a.TokensPerMessage, 200_000)
	a.TokensPerDay = cmp.Or(a.TokensPerDay, 2_000_000)
	return a
}

// Settings returns an app's settings, with the defaults filled in.
func (s *Service) Settings(ctx context.Context, app string) (settings AssistantSettings, err error) {
	err = s.DB.Read(ctx).QueryRow(`SELECT settings FROM assistant_settings WHERE app = $1`, app).Scan(store.JSON(&settings))
	if errors.Is(err, store.ErrNoRows) {
		_, err = s.Auth.App(ctx, app)
	}
	return settings.WithDefaults(), err
}

// PutSettings replaces an app's settings. They hold from the next message on.
func (s *Service) PutSettings(ctx context.Context, app string, settings AssistantSettings) (AssistantSettings, error) {
	if _, err := s.Auth.App(ctx, app); err != nil {
		return settings, err
	}
	if err := s.checkBinding(ctx, settings); err != nil {
		return settings, err
	}
	return settings.WithDefaults(), s.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO assistant_settings (app, settings) VALUES ($1, $2)
			ON CONFLICT (app) DO UPDATE SET settings = excluded.settings`, app, store.JSON(settings))
		if err != nil {
			return err
		}
		return auth.Audit(ctx, tx, "assistant.put", app)
	})
}

func (s *Service) checkBinding(ctx context.Context, settings AssistantSettings) error {
	var problems fault.Fields
	switch _, _, err := s.pin(ctx, settings); {
	case settings.Agent != "" && settings.Entry != "":
		problems.Add("entry", "an agent or an entry answers, not both; leave out one of the two")
	case !isUnbound(err):
		return err
	case settings.Agent != "":
		problems.Add("agent", "%v", err)
	default:
		problems.Add("entry", "%v", err)
	}
	return problems.Err("the assistant's settings cannot be saved")
}
