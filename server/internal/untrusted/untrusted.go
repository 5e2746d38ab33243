// Package untrusted marks the words of a page, which anyone may have written, so that a
// model can tell them from its instructions. It also works out where in a run they can be.
package untrusted

import (
	"encoding/json"
	"strings"
)

const opening, closing = `<page_content untrusted="true">`, "</page_content>"

// Mark marks text as a page's. It escapes every "<", so the text cannot end the mark.
func Mark(text string) string {
	return opening + strings.ReplaceAll(text, "<", `\u003c`) + closing
}

// Marked reports whether any part of text is marked.
func Marked(text string) bool { return strings.Contains(text, closing) }

// MarkJSON marks a whole value, and gives the result as a JSON string.
func MarkJSON(value json.RawMessage) json.RawMessage {
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	marked, _ := json.Marshal(Mark(text)) // a string always encodes
	return marked
}
