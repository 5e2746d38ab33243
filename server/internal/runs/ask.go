package runs

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// The limits of a question.
const (
	MaxPromptBytes = 64 << 10
	MaxOptions     = 1000
	MaxAssignees   = 1000
	// MaxAskedBytes bounds all the questions of a tree of runs, which its root's history holds.
	MaxAskedBytes = 32 << 20
)

// Question is something to ask a person.
type Question struct {
	Type    flows.InputType
	Prompt  string
	Options []string
	// Assignees are the only ones who may answer, besides admins: the names of
	// API tokens, or else users of the subject's app and tenant. With none, the
	// subject and any operator may.
	Assignees []string
	// ExpiresIn is 7 days by default.
	ExpiresIn time.Duration
	// Details are shown with the prompt, such as a tool and its arguments.
	Details any
	// PersonOnly keeps agents from answering. It always holds for a confirmation.
	PersonOnly bool
}

// Answer is a person's reply: a string, or a boolean for a confirmation.
type Answer struct {
	Value json.RawMessage `json:"value"`
	By    string          `json:"by"`
	At    time.Time       `json:"at"`
}

// Ask puts a question once, and waits for its answer. Expiry is an EXPIRED failure.
func (r *Run) Ask(key string, q Question) (Answer, error) {
	request, err := r.prepare(key, q)
	if err != nil {
		return Answer{}, r.Blame(key, err)
	}
	signal, err := r.Wait(key, Wait{
		Status: WaitingForInput, For: cmp.Or(q.ExpiresIn, flows.DefaultInputExpiry),
		open: func(tx *store.Tx, until time.Time) error {
			request.ID, request.CreatedAt, request.ExpiresAt = store.NewID(), store.Now(), until
			return r.a.engine.insertInput(tx, request)
		},
	})
	if err == nil && signal == nil {
		err = r.Blame(key, Fail(CodeExpired, "nobody answered in time: %s", q.Prompt))
	}
	return decode[Answer](signal, err)
}

// Confirm asks for a confirmation, and fails with DECLINED unless it is given.
func (r *Run) Confirm(key string, q Question) (Answer, error) {
	q.Type = flows.InputConfirmation
	answer, err := r.Ask(key, q)
	if err == nil && string(answer.Value) != "true" {
		err = r.Blame(key, Fail(CodeDeclined, "%s declined: %s", answer.By, q.Prompt))
	}
	return answer, err
}

// Asked reports whether a question has ever been put under the key.
func (r *Run) Asked(key string) bool {
	r.a.mu.Lock()
	defer r.a.mu.Unlock()
	return r.a.journal.entries[r.Key(key)] != nil
}

// prepare makes a question's request, and counts a new one before it is committed. Requests
// are made one at a time, so parallel steps cannot pass the limit together.
func (r *Run) prepare(key string, q Question) (InputRequest, error) {
	root := r.a.root()
	root.load.Lock()
	defer root.load.Unlock()
	details, err := q.check()
	request := InputRequest{
		RunID: r.a.id, RootRunID: root.id, FlowID: r.a.flow.ID, Step: r.Key(key), Subject: r.a.subject,
		Type: q.Type, Prompt: q.Prompt, Options: q.Options, Assignees: q.Assignees, Details: details,
		PersonOnly: q.PersonOnly || q.Type == flows.InputConfirmation, Status: InputStatusOpen,
	}
	if known := r.entry(request.Step); err != nil || known.woken || known.wait != nil {
		return request, err
	}
	size := len(mustEncode(request))
	root.mu.Lock()
	defer root.mu.Unlock()
	total := max(root.journal.asked, root.load.asked) + size
	if total > MaxAskedBytes {
		return InputRequest{}, Fail(CodeLimitExceeded, "the run's questions are over the limit of %d MiB together; show ids in place of content", MaxAskedBytes>>20)
	}
	root.load.asked = total
	return request, nil
}

func (q Question) check() (details json.RawMessage, err error) {
	switch {
	case !slices.Contains([]flows.InputType{flows.InputText, flows.InputChoice, flows.InputConfirmation}, q.Type):
		return nil, Fail(CodeInvalidInput, "a question is of type text, choice or confirmation, not %q", q.Type)
	case q.Type == flows.InputChoice && len(q.Options) == 0:
		return nil, Fail(CodeInvalidInput, "a choice needs at least one option")
	case len(q.Prompt) > MaxPromptBytes || len(q.Options) > MaxOptions || len(q.Assignees) > MaxAssignees:
		return nil, Fail(CodeLimitExceeded, "a question has at most %d KiB of prompt, %d options and %d assignees", MaxPromptBytes>>10, MaxOptions, MaxAssignees)
	case q.Details == nil:
		return nil, nil
	}
	return encode(q.Details)
}

func (e *Engine) insertInput(tx *store.Tx, input InputRequest) error {
	recipients, err := input.recipients(tx)
	if err != nil {
		return err
	}
	event := newEvent(InputRequested, input.Step, input, nil)
	_, err = tx.Exec(`INSERT INTO input_requests (id, run_id, step, status, request) VALUES ($1, $2, $3, 'open', $4)`,
		input.ID, input.RunID, input.Step, event.Data)
	for _, recipient := range recipients {
		if err == nil {
			_, err = tx.Exec(`INSERT INTO input_recipients (subject, input_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, recipient.String(), input.ID)
		}
	}
	if err != nil {
		return err
	}
	return e.appendThroughTree(tx, input.RunID, event)
}

// recipients are the users whose page and agent tokens reach the question. People may
// choose their own names in an app, so a name that an API token has had is no user's.
func (in InputRequest) recipients(db store.Reader) (users []auth.Subject, err error) {
	if in.Subject.App == "" {
		return nil, nil
	}
	if len(in.Assignees) == 0 {
		return []auth.Subject{in.Subject}, nil
	}
	staff, err := auth.APITokenNames(db)
	for _, name := range in.Assignees {
		if !staff[name] {
			users = append(users, auth.Subject{App: in.Subject.App, Tenant: in.Subject.Tenant, User: name})
		}
	}
	return users, err
}
