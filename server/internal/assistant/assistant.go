// Package assistant holds the conversations of the in-page assistant. Each message
// starts one ordinary run, and what the person sees is read from that run's journal.
//
// Every method that concerns a conversation works for the subject of the context's
// principal, to whom no other's conversation exists.
package assistant

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// FlowID names the flow of a run in which an agent answers a message.
const FlowID = flows.SystemPrefix + "assistant"

// Service answers the users of all apps.
type Service struct {
	DB       *store.Store
	Bus      bus.Bus
	Auth     *auth.Service
	Catalog  *catalog.Catalog
	Runs     *runs.Engine
	Agents   *agents.Runner
	Pages    *pages.Hub
	Receipts *receipts.Ledger
}

// Readiness says whether the assistant can take a message.
type Readiness struct {
	Ready   bool     `json:"ready"`
	Problem *Trouble `json:"problem,omitempty" doc:"Why not, with the remedy for the app's developer."`
}

// Trouble is why there is no answer.
type Trouble struct {
	Code    string `json:"code"`
	Message string `json:"message,omitempty"`
}

// The codes of a Readiness's problem, beside that of a missing model.
const (
	CodeDisabled = "ASSISTANT_DISABLED"
	CodeUnbound  = "ASSISTANT_UNBOUND"
)

// Readiness looks for what would make every message fail. It calls no model.
func (s *Service) Readiness(ctx context.Context) (Readiness, error) {
	unready := func(code string, err error) (Readiness, error) {
		return Readiness{Problem: &Trouble{code, err.Error()}}, nil
	}
	settings, err := s.Settings(ctx, auth.From(ctx).Subject.App)
	if err != nil {
		return Readiness{}, err
	} else if settings.Disabled {
		return unready(CodeDisabled, errDisabled)
	}
	snapshot, _, err := s.pin(ctx, settings)
	if isUnbound(err) {
		return unready(CodeUnbound, err)
	} else if err != nil {
		return Readiness{}, err
	}
	if snapshot.Root.ID == FlowID {
		_, err = s.Agents.Models.Model(ctx, snapshot.Agent(*snapshot.Root.Definition.Target).Model)
	}
	if fault.Is(err, models.CodeNotConfigured) {
		return unready(string(models.CodeNotConfigured), err)
	}
	return Readiness{Ready: true}, err
}

var errDisabled = fault.New(fault.Conflict, "the assistant is turned off for this app")
