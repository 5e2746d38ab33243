package orchestration

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"

	"github.com/stepwell-run/stepwell/server/internal/agents"
)

// closing tells a member how to end the conversation, if there is a phrase for it.
func closing(phrase string) string {
	if phrase == "" {
		return ""
	}
	return " Write " + phrase + " when the whole task is done, and at no other time: it ends the conversation."
}

// terminates reports whether a member's own words hold the phrase. The task
// never ends a run, even where a member quotes it. A reply that is nothing but
// the phrase leaves the earlier output as the final one.
func (t *team) terminates(reply agents.Reply, phrase string, earlier json.RawMessage) bool {
	if phrase == "" || !strings.Contains(reply.Text, phrase) {
		return false
	}
	own := reply.Text
	if t.task != phrase && strings.Contains(t.task, phrase) {
		own = strings.ReplaceAll(own, t.task, " ")
	}
	if !wholeWords(phrase).MatchString(own) {
		return false
	}
	rest := strings.Replace(reply.Text, phrase, "", 1)
	if earlier != nil && !strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		t.final = earlier
	}
	return true
}

var wordEdge = regexp.MustCompile(`\w`)

// wholeWords matches phrase where it is not part of a longer word, so DONE is not found in UNDONE.
func wholeWords(phrase string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(phrase)
	if wordEdge.MatchString(phrase[:1]) {
		pattern = `\b` + pattern
	}
	if wordEdge.MatchString(phrase[len(phrase)-1:]) {
		pattern += `\b`
	}
	return regexp.MustCompile(pattern)
}
