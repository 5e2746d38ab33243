package models

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"
)

const (
	// bytesPerToken errs towards trimming early: English prose has about 4.
	bytesPerToken   = 3
	messageOverhead = 16
	leftOut         = "[Earlier messages were left out to fit the model's context.]"
	notAnswered     = "This call was interrupted. Whether it took effect is not known."
)

// Fit returns req with a history that the model will accept: every call is
// followed by its result, and the whole is within the profile's context.
func (m *Model) Fit(req Request) Request {
	room := cmp.Or(m.Spec.ContextTokens, defaultContextTokens)*bytesPerToken - fixedSize(req)
	req.Messages = trim(Paired(req.Messages), room)
	return req
}

// Estimate guesses the tokens of a turn from its size, for a provider that reports none.
func Estimate(req Request, reply Message) int64 {
	return int64(fixedSize(req)+size(req.Messages...)+size(reply)) / bytesPerToken
}

func fixedSize(req Request) int {
	total := len(req.System)
	for _, tool := range req.Tools {
		total += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return total
}

func size(messages ...Message) int {
	total := 0
	for _, m := range messages {
		total += messageOverhead + len(m.Text)
		for _, call := range m.Calls {
			total += len(call.Name) + len(call.Arguments)
		}
	}
	return total
}

// Paired returns messages with each call followed by exactly one result. A call
// that a cancelled run left open gets a result that says so, and a result
// without its call is dropped.
func Paired(messages []Message) []Message {
	paired := make([]Message, 0, len(messages))
	for i, m := range messages {
		if m.Role == RoleTool {
			continue
		}
		paired = append(paired, m)
		end := i + 1
		for end < len(messages) && messages[end].Role == RoleTool {
			end++
		}
		for _, call := range m.Calls {
			result := Message{Role: RoleTool, CallID: call.ID, Text: notAnswered, Failed: true}
			if at := slices.IndexFunc(messages[i+1:end], func(r Message) bool { return r.CallID == call.ID }); at >= 0 {
				result = messages[i+1+at]
			}
			paired = append(paired, result)
		}
	}
	return paired
}

// trim drops the oldest exchanges until messages fit in room bytes. It keeps the
// first message, which states the task, the user's newest, and the last exchange.
// It cuts in steps of a quarter of the room, so that the kept part changes
// seldom and the provider's prompt cache stays useful.
func trim(messages []Message, room int) []Message {
	excess := size(messages...) - room
	if excess <= 0 || len(messages) == 0 {
		return messages
	}
	step := max(room/4, 1)
	excess = (excess + messageOverhead + len(leftOut) + step - 1) / step * step
	newest, last := 0, 0
	for i, m := range messages {
		if m.Role == RoleUser {
			newest = i
		}
		if m.Role != RoleTool {
			last = i
		}
	}
	var kept []Message
	dropping, dropped := false, false
	for i, m := range messages {
		if m.Role != RoleTool { // a result shares the fate of its call
			dropping = excess > 0 && i != 0 && i != newest && i != last
		}
		if !dropping {
			kept = append(kept, m)
			continue
		}
		if excess -= size(m); !dropped {
			kept, dropped = append(kept, Message{Role: RoleUser, Text: leftOut}), true
		}
	}
	return clipResults(kept, room)
}

// clipResults shortens tool results if what trim must keep is still too long.
func clipResults(messages []Message, room int) []Message {
	if size(messages...) <= room {
		return messages
	}
	results := 0
	for _, m := range messages {
		if m.Role == RoleTool {
			results++
		} else {
			room -= size(m)
		}
	}
	for i, m := range messages {
		if m.Role == RoleTool {
			messages[i].Text = Clip(m.Text, max(room/results-100, 200))
		}
	}
	return messages
}

// Clip returns text, cut after limit bytes with a note of how much is missing.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s\n[%d more bytes were left out.]", text[:limit], len(text)-limit)
}
