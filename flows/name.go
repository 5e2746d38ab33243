package flows

import (
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const namePattern = `[A-Za-z0-9][A-Za-z0-9._-]{0,63}`

// A format is a rule for a text, as the format tag names it.
type format struct {
	valid func(string) bool
	noun  string
	rule  string
}

var formats = map[string]format{
	"name": {matching(`(` + SystemPrefix + `direct-agent-)?` + namePattern), "a name",
		"use 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit"},
	"identifier": {isIdentifier, "an identifier",
		"use 1 to 64 letters, digits or underscores, not starting with a digit, and none of true, false, null and in"},
	"tool":   {matching(namePattern + `(/\S{1,128})?`), "a tool", "write NAME, or NAME/TOOL for one tool of an MCP server"},
	"code":   {matching(`[A-Z][A-Z0-9_]{0,63}`), "an error code", "use up to 64 capitals, digits or underscores, like OUT_OF_STOCK"},
	"semver": {isVersion, "a version", "write three numbers like 1.10.0, or a pre-release like 2.0.0-rc.1"},
}

func (f format) complaint(text string) string {
	return quote(text) + " is not " + f.noun + "; " + f.rule
}

func (f format) problems(text string) Problems {
	if f.valid(text) {
		return nil
	}
	return Problems{{Message: f.complaint(text)}}
}

// IsName reports whether a text can name something that a user makes, such as an app or a tool.
var IsName = matching(namePattern)

// CheckName says why a text cannot name a flow, an agent or an entry.
func CheckName(name string) Problems { return formats["name"].problems(name) }

// CheckVersion says why a text is not a semantic version. Build metadata is
// refused, because two versions that differ only in it have no order.
func CheckVersion(version string) Problems { return formats["semver"].problems(version) }

func isVersion(text string) bool {
	if len(text) > 64 || strings.Contains(text, "+") || strings.HasSuffix(text, "-") {
		return false
	}
	_, err := semver.StrictNewVersion(text)
	return err == nil
}

var isWord, isKeyword = matching(`[A-Za-z_][A-Za-z0-9_]{0,63}`), matching(`true|false|null|in`)

// isIdentifier accepts what an expression can select, as in nodes.ID.
func isIdentifier(text string) bool { return isWord(text) && !isKeyword(text) }

func matching(pattern string) func(string) bool {
	return regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString
}
