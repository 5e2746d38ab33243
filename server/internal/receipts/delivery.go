package receipts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/jsonread"
)

const maxIDLength = 128

// A Delivery is a receipt, or a count of lost ones, that is fit to store.
type Delivery struct {
	ID     string
	CallID string
	Body   json.RawMessage

	action       string
	ok           bool
	unattributed bool
	lost         int
}

// Parse checks a Receipt or Dropped message. Its error is the reason to give the tab.
func Parse(m wire.Message) (Delivery, error) {
	if m.ID == "" || len(m.ID) > maxIDLength || strings.ContainsFunc(m.ID, notPlain) {
		return Delivery{}, fmt.Errorf("id must be 1 to %d letters, digits, dashes, underscores or colons", maxIDLength)
	}
	if m.Type == wire.Dropped {
		if m.Count < 1 {
			return Delivery{}, errors.New("count must be at least 1")
		}
		return Delivery{ID: m.ID, lost: m.Count}, nil
	}
	var r page.Receipt
	err := jsonread.Skim(m.Receipt, &r)
	if wrong, ok := errors.AsType[jsonread.WrongType](err); ok {
		return Delivery{}, fmt.Errorf("receipt.%s cannot be a JSON %s", page.Clip(wrong.Field, 200), wrong.Kind)
	}
	switch {
	case errors.Is(err, jsonread.ErrCrowded):
		return Delivery{}, fmt.Errorf("receipt %w", err)
	case err != nil:
		return Delivery{}, errors.New("receipt must be a JSON object")
	case r.ID != m.ID:
		return Delivery{}, errors.New("receipt.id must equal the message's id")
	case tooDeep(r.Flow, 2*page.MaxDepth):
		return Delivery{}, errors.New("receipt.flow nests deeper than flows can")
	}
	name, _ := page.SplitID(r.Action)
	return Delivery{ID: m.ID, CallID: column(r.CallID), Body: m.Receipt, action: column(name), ok: r.OK, unattributed: m.Unattributed}, nil
}

// ParseUsual is Parse for a good receipt in a frame as the runtime spells it, which it
// reads in one pass instead of two. Any other frame is left to be decoded.
func ParseUsual(frame []byte) (_ Delivery, ok bool) {
	rest, isReceipt := bytes.CutPrefix(frame, []byte(`{"type":"receipt","id":"`))
	if !isReceipt {
		return Delivery{}, false
	}
	id, rest, _ := bytes.Cut(rest, []byte(`","receipt":`))
	body, closed := bytes.CutSuffix(rest, []byte(`}`))
	delivery, err := Parse(wire.Message{Type: wire.Receipt, ID: string(id), Receipt: body})
	return delivery, closed && err == nil
}

// notPlain keeps ids usable as one segment of a URL.
func notPlain(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:", r)
}

func tooDeep(flow *page.FlowReport, room int) bool {
	if flow == nil {
		return false
	}
	for _, step := range flow.Steps {
		if room == 0 || tooDeep(step.Flow, room-1) {
			return true
		}
	}
	return false
}

// column makes a page's text fit for an index. A call with a bad name still has a
// receipt worth keeping, and its body keeps the name whole.
func column(text string) string {
	return page.Clip(strings.ReplaceAll(text, "\x00", ""), page.MaxIDLength)
}
