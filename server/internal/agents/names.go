package agents

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

const maxNameLength = 64

var (
	unfit      = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
	separators = strings.NewReplacer("/", "_", ".", "_", "@", "_", ":", "_", " ", "_")
)

// ToolName returns a name for a tool that every provider accepts and that taken
// does not reject. It is the wanted name where possible, and otherwise what is
// left of that with a hash of id, so it does not depend on a list's order.
func ToolName(wanted, id string, taken func(string) bool) string {
	name := separators.Replace(wanted)
	if name == "" || name[0] < 'A' { // some providers want a letter or "_" first
		name = "_" + name
	}
	if len(name) <= maxNameLength && !unfit.MatchString(name) && !taken(name) {
		return name
	}
	stem := unfit.ReplaceAllString(name, "_")
	for sum := sha256.Sum256([]byte(id)); ; sum = sha256.Sum256(sum[:]) {
		suffix := "_" + hex.EncodeToString(sum[:4])
		if name = stem[:min(len(stem), maxNameLength-len(suffix))] + suffix; !taken(name) {
			return name
		}
	}
}
