package models

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Codes of the errors that a model causes.
const (
	CodeNotConfigured fault.Code = "MODEL_NOT_CONFIGURED"
	CodeUnavailable   fault.Code = "MODEL_UNAVAILABLE" // trying again later may help
	CodeRejected      fault.Code = "MODEL_REJECTED"    // the provider will not take this request
)

const (
	// retries is how often a request is repeated after a failure that may pass.
	retries        = 3
	brokenBackoff  = 100 * time.Millisecond
	maxErrorLength = 600
)

// adapter takes one turn with a provider, handing text to emit as it arrives.
type adapter interface {
	turn(ctx context.Context, req Request, emit func(string)) (Reply, error)
}

// Model is a profile that is ready for use. It is safe for concurrent use.
type Model struct {
	Name string
	Spec Spec

	adapter  adapter
	key      string
	observer Observer
}

// New returns the model that spec describes. It makes no request.
func New(name string, spec Spec, key string) *Model {
	m := &Model{Name: name, Spec: spec, key: key}
	switch spec.Provider {
	case ProviderAnthropic:
		m.adapter = newAnthropic(spec, key)
	case ProviderScripted:
		m.adapter = script(spec.Script)
	default:
		m.adapter = newOpenAI(spec, key)
	}
	return m
}

// Turn sends req and returns the whole reply, whose calls have distinct ids.
// It repeats a request that was rate-limited, met a server error or broke off.
// watch, unless nil, sees the text as it is written. No error holds the key.
func (m *Model) Turn(ctx context.Context, req Request, watch func(Delta)) (Reply, error) {
	began := time.Now()
	reply, err := m.turn(ctx, req, watch)
	if m.observer != nil {
		m.observer(m.Name, time.Since(began), reply.Usage, err)
	}
	return reply, err
}

func (m *Model) turn(ctx context.Context, req Request, watch func(Delta)) (Reply, error) {
	written := 0
	emit := func(text string) {
		if watch != nil && text != "" {
			watch(Delta{Offset: written, Text: text})
			written += len(text)
		}
	}
	for attempt := 0; ; attempt++ {
		reply, err := m.adapter.turn(ctx, req, emit)
		if err == nil {
			return m.complete(reply), nil
		}
		if written > 0 {
			written = 0
			watch(Delta{})
		}
		// The SDKs repeat a request until its answer begins, and no further.
		if !errors.Is(err, errBroken) || attempt == retries {
			return Reply{}, m.explain(ctx, err)
		}
		select {
		case <-time.After(brokenBackoff << attempt):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

// Embed returns one vector for each text, in order.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float64, *Usage, error) {
	provider, ok := m.adapter.(*openAI)
	if !ok || m.Spec.EmbeddingModel == "" {
		return nil, nil, fault.New(CodeNotConfigured, "model %q makes no embeddings; use an openai profile that sets embeddingModel", m.Name)
	}
	vectors, usage, err := provider.embed(ctx, texts)
	if err != nil {
		return nil, nil, m.explain(ctx, err)
	}
	return vectors, usage, nil
}

func (m *Model) complete(reply Reply) Reply {
	reply.Message.Role, reply.Provider = RoleAssistant, m.Spec.Provider
	if reply.Model == "" {
		reply.Model = m.Spec.Model
	}
	seen := map[string]bool{"": true}
	for i := range reply.Message.Calls {
		call := &reply.Message.Calls[i]
		if seen[call.ID] {
			call.ID = rand.Text()[:9] // the one length that Mistral's templates accept
		}
		seen[call.ID] = true
		if strings.TrimSpace(call.Arguments) == "" {
			call.Arguments = "{}"
		}
	}
	return reply
}

// explain turns an adapter's error into one that a user may see.
func (m *Model) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	code := CodeUnavailable
	if refusal, ok := errors.AsType[*providerError](err); ok && !refusal.passing() {
		code = CodeRejected
	}
	text := err.Error()
	if m.key != "" { // gateways quote the key that they refuse
		text = strings.ReplaceAll(text, m.key, "[redacted]")
	}
	return fault.New(code, "model %q: %.*s", m.Name, maxErrorLength, text)
}
