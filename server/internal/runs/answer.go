package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// MaxAnswerBytes bounds a text answer.
const MaxAnswerBytes = 256 << 10

// Answer stores the context's principal's answer to a question of the run or of a
// descendant, and schedules the continuation. Only the first answer counts.
func (e *Engine) Answer(ctx context.Context, runID, inputID string, value json.RawMessage) (InputRequest, error) {
	principal := auth.From(ctx)
	input, err := findInput(e.db.Read(ctx), principal, runID, inputID)
	if err != nil {
		return InputRequest{}, err
	}
	if err := input.admits(principal); err != nil {
		return InputRequest{}, err
	}
	answer := Answer{By: principal.String(), At: store.Now()}
	if input.Status == InputStatusOpen && !answer.At.Before(input.ExpiresAt) {
		input.Status = InputStatusExpired
	}
	if input.Status != InputStatusOpen {
		return InputRequest{}, fault.New(fault.Conflict, "the question is already %s", input.Status)
	}
	if answer.Value, err = input.accept(value); err != nil {
		return InputRequest{}, err
	}
	input.Status, input.Answer = InputStatusAnswered, &answer
	event := newEvent(InputAnswered, input.Step, inputClosed{input.ID, input.RunID}, mustEncode(answer))
	return input, e.db.Write(ctx, func(tx *store.Tx) error {
		changed, err := tx.Exec(`UPDATE input_requests SET status = 'answered', answer = $2 WHERE id = $1 AND status = 'open'`, input.ID, event.Value)
		if changed == 0 {
			return cmp.Or[error](err, fault.New(fault.Conflict, "the question is no longer open"))
		}
		if err := e.appendThroughTree(tx, input.RunID, event); err != nil {
			return err
		}
		if err := e.signal(tx, input.RunID, input.Step, event.Value); err != nil {
			return err
		}
		return auth.Audit(ctx, tx, "input.answer", input.ID)
	})
}

// findInput returns a question that was put under the run and that the principal may see.
func findInput(db store.Reader, principal auth.Principal, runID, inputID string) (InputRequest, error) {
	input, err := scanInput(db.QueryRow(selectInputs+` WHERE id = $1`, inputID))
	for at := input.RunID; err == nil && at != runID && input.RootRunID != runID; {
		err = db.QueryRow(`SELECT parent_id FROM runs WHERE id = $1`, at).Scan(&at)
	}
	if err == nil && principal.Scoped() {
		err = db.QueryRow(`SELECT input_id FROM input_recipients WHERE subject = $1 AND input_id = $2`, principal.Subject.String(), inputID).Scan(new(string))
	}
	if errors.Is(err, store.ErrNoRows) {
		return input, fault.New(fault.NotFound, "run %s has no input request %q", runID, inputID)
	}
	return input, err
}

// admits says why a principal who can see the question may not answer it.
func (in InputRequest) admits(p auth.Principal) error {
	switch {
	case (p.Kind == auth.KindAgent || p.ThroughAgent) && in.PersonOnly:
		return fault.New(fault.Forbidden, "only a person may answer this question, not an agent")
	case p.Scoped() || p.Can(auth.Admin):
		return nil
	case !p.Can(auth.Operator):
		return fault.New(fault.Forbidden, "answering needs the operator role")
	case len(in.Assignees) > 0 && !slices.Contains(in.Assignees, p.Name):
		return fault.New(fault.Forbidden, "the question is assigned to %s, and you are %s", strings.Join(in.Assignees, ", "), p)
	}
	return nil
}

// accept returns an answer in its one stored form, or says what is wrong with it.
func (in InputRequest) accept(value json.RawMessage) (json.RawMessage, error) {
	var decoded any
	_ = json.Unmarshal(value, &decoded) // what is not JSON is of no right type
	_, isBool := decoded.(bool)
	text, isText := decoded.(string)
	var fields fault.Fields
	switch {
	case in.Type == flows.InputConfirmation && !isBool:
		fields.Add("value", "a confirmation is answered with true or false")
	case in.Type == flows.InputChoice && (!isText || !slices.Contains(in.Options, text)):
		fields.Add("value", "must be one of %s", mustEncode(in.Options))
	case in.Type == flows.InputText && !isText:
		fields.Add("value", "must be a string")
	case len(text) > MaxAnswerBytes:
		fields.Add("value", "is over the limit of %d KiB", MaxAnswerBytes>>10)
	}
	return mustEncode(decoded), fields.Err("the answer does not fit the question, which is still open")
}
