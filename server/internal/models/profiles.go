package models

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// DefaultName is the profile of an agent that names none.
const DefaultName = "default"

const checkTimeout = time.Minute

// ModelChange creates or replaces a profile.
type ModelChange struct {
	Spec
	APIKey *string `json:"apiKey,omitempty" writeOnly:"true" maxLength:"8192" doc:"Stored encrypted and never shown. Leave it out to keep the stored key; an empty string removes it."`
}

// ModelProfile is a profile as the API shows it.
type ModelProfile struct {
	registry.Meta
	Spec
	HasAPIKey bool `json:"hasApiKey"`
}

// Profiles keeps the model profiles.
type Profiles struct {
	db       *store.Store
	stored   *registry.Registry[Spec, *Model]
	fixed    *Model
	observer Observer
}

// NewProfiles returns the stored profiles. fromEnvironment, unless nil, is the
// default profile, and hides a stored one of that name.
func NewProfiles(db *store.Store, box *auth.Box, b bus.Bus, fromEnvironment *Model) *Profiles {
	p := &Profiles{db: db, fixed: fromEnvironment}
	p.stored = registry.New(db, box, b, "model", func(e registry.Entry[Spec], key string) (*Model, error) {
		model := New(e.Name, e.Spec, key)
		model.observer = p.observer
		return model, nil
	})
	return p
}

// Close stops listening for changes.
func (p *Profiles) Close() { p.stored.Close() }

func (p *Profiles) isFixed(name string) bool { return p.fixed != nil && name == DefaultName }

// Model returns the model of a profile as it is now; "" names the default. The
// error for a missing profile says how to add it.
func (p *Profiles) Model(ctx context.Context, name string) (*Model, error) {
	name = cmp.Or(name, DefaultName)
	if p.isFixed(name) {
		return p.fixed, nil
	}
	model, err := p.stored.Use(ctx, name)
	switch {
	case !fault.Is(err, fault.NotFound):
		return model, err
	case name == DefaultName:
		return nil, fault.New(CodeNotConfigured, "no model is set up; start the server with STEPWELL_MODEL and one of OPENAI_API_KEY, "+
			"OPENAI_BASE_URL and ANTHROPIC_API_KEY, or add a profile with PUT /api/models/default")
	}
	return nil, fault.New(CodeNotConfigured, "there is no model profile %q; add it with PUT /api/models/%s", name, name)
}

func profileOf(e registry.Entry[Spec]) ModelProfile {
	return ModelProfile{e.Meta(), e.Spec, e.HasSecret()}
}

// Get returns one profile.
func (p *Profiles) Get(ctx context.Context, name string) (ModelProfile, error) {
	if p.isFixed(name) {
		return ModelProfile{registry.Meta{Name: name, Source: registry.FromEnvironment}, p.fixed.Spec, p.fixed.key != ""}, nil
	}
	entry, err := p.stored.Get(p.db.Read(ctx), name)
	return profileOf(entry), err
}

// List returns up to limit profiles whose names follow after, in order of name.
func (p *Profiles) List(ctx context.Context, after string, limit int) ([]ModelProfile, error) {
	entries, err := p.stored.List(ctx, after, limit)
	profiles := []ModelProfile{}
	for _, entry := range entries {
		if !p.isFixed(entry.Name) {
			profiles = append(profiles, profileOf(entry))
		}
	}
	if p.fixed != nil && after < DefaultName {
		fixed, _ := p.Get(ctx, DefaultName)
		profiles = append(profiles, fixed)
		slices.SortFunc(profiles, func(a, b ModelProfile) int { return strings.Compare(a.Name, b.Name) })
	}
	return profiles[:min(limit, len(profiles))], err
}

// Put creates or replaces a profile. Runs use
// the change from their next turn on.
func (p *Profiles) Put(ctx context.Context, name string, change ModelChange) (profile ModelProfile, err error) {
	if err := cmp.Or(registry.CheckName("model", name), p.checkMutable(name), change.check(name)); err != nil {
		return profile, err
	}
	err = p.db.Write(ctx, func(tx *store.Tx) error {
		old, err := p.stored.Get(tx, name)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		if old.HasSecret() && change.APIKey == nil && (old.Spec.Provider != change.Provider || !registry.SameOrigin(old.Spec.BaseURL, change.BaseURL)) {
			return fault.Fields{{Path: "apiKey", Message: `the stored key is not sent to another provider or host; give the key again, or "" for none`}}.
				Err("model %q is not valid", name)
		}
		entry, err := p.stored.Put(ctx, tx, name, change.Spec, change.APIKey)
		profile = profileOf(entry)
		return err
	})
	return profile, err
}

// check validates the change, after trimming the space that a pasted key brings.
func (c *ModelChange) check(name string) error {
	problems := c.validate()
	if c.APIKey != nil {
		c.APIKey = new(strings.TrimSpace(*c.APIKey))
		if !httpguts.ValidHeaderFieldValue(*c.APIKey) {
			problems.Add("apiKey", "holds a line break or control character")
		}
		if c.Provider == ProviderScripted && *c.APIKey != "" {
			problems.Add("apiKey", "does not apply to the scripted provider; remove it")
		}
	}
	return problems.Err("model %q is not valid", name)
}

// Delete removes a profile and its key.
func (p *Profiles) Delete(ctx context.Context, name string) error {
	if err := p.checkMutable(name); err != nil {
		return err
	}
	return p.stored.Delete(ctx, name)
}

func (p *Profiles) checkMutable(name string) error {
	if p.isFixed(name) {
		return fault.New(fault.Conflict, "model %q comes from the server's environment; change STEPWELL_MODEL there, or use another name", name)
	}
	return nil
}

// ModelCheck is the outcome of a connection test.
type ModelCheck struct {
	OK       bool   `json:"ok"`
	Provider string `json:"provider"`
	Model    string `json:"model,omitempty" doc:"The model that answered."`
	Millis   int64  `json:"ms"`
	Error    string `json:"error,omitempty"`
}

// Check asks a profile's model for one short answer and, if the profile has an
// embedding model, for one embedding. A scripted model has nothing to reach.
func (p *Profiles) Check(ctx context.Context, name string) (ModelCheck, error) {
	if _, err := p.Get(ctx, name); err != nil {
		return ModelCheck{}, err
	}
	model, err := p.Model(ctx, name)
	if err != nil {
		return ModelCheck{}, err
	}
	if model.Spec.Provider == ProviderScripted {
		return ModelCheck{OK: true, Provider: ProviderScripted, Model: ProviderScripted}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	start := time.Now()
	reply, err := model.Turn(ctx, Request{Messages: []Message{{Role: RoleUser, Text: "Reply with the word OK."}}}, nil)
	if err == nil && model.Spec.EmbeddingModel != "" {
		_, _, err = model.Embed(ctx, []string{"OK"})
	}
	check := ModelCheck{OK: err == nil, Provider: model.Spec.Provider, Model: reply.Model, Millis: time.Since(start).Milliseconds()}
	if err != nil && ctx.Err() != nil {
		check.Error = "no answer within a minute"
	} else if err != nil {
		check.Error = err.Error()
	}
	return check, nil
}
