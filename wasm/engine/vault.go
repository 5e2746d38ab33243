package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

const (
	redacted = "[secret]"
	// maxSecrets bounds the vault, which forgets the secret seen longest ago.
	maxSecrets = 200
	// maxText and maxValue bound, in characters, a text and a structure in a receipt.
	maxText  = 500
	maxValue = 1000
)

// The vault knows the secrets that this document has seen. Everything that
// leaves the engine for a receipt, storage, the server or a model passes through
// it, and is redacted before it is clipped, so that no half of a secret survives.
type vault struct {
	secrets []string
}

// keep reports whether the secret is new.
func (v *vault) keep(secret string) bool {
	if secret == "" {
		return false
	}
	others := slices.DeleteFunc(v.secrets, func(s string) bool { return s == secret })
	added := len(others) == len(v.secrets)
	v.secrets = append(others[max(0, len(others)-maxSecrets+1):], secret)
	return added
}

// redact replaces each secret, also where it is percent-encoded or escaped as in
// JSON. Secrets that overlap are replaced as one.
func (v *vault) redact(text string) string {
	var hidden []bool
	for _, secret := range v.secrets {
		for i := range len(text) {
			if c := text[i]; c != secret[0] && c != '%' && c != '+' && c != '\\' {
				continue
			}
			if length := spelledLength(text[i:], secret); length > 0 {
				if hidden == nil {
					hidden = make([]bool, len(text))
				}
				for j := range length {
					hidden[i+j] = true
				}
			}
		}
	}
	if hidden == nil {
		return text
	}
	var out strings.Builder
	for i, hide := range hidden {
		if !hide {
			out.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(redacted)
		}
	}
	return out.String()
}

// spelledLength returns how many bytes at the start of text spell secret, or 0.
func spelledLength(text, secret string) int {
	if strings.HasPrefix(text, secret) {
		return len(secret)
	}
	rest := text
	for _, c := range []byte(secret) {
		switch {
		case len(rest) >= 3 && rest[0] == '%' && isHexOf(rest[1:3], c):
			rest = rest[3:]
		case len(rest) >= 6 && rest[:4] == `\u00` && isHexOf(rest[4:6], c):
			rest = rest[6:]
		case len(rest) >= 2 && rest[0] == '\\' && rest[1] == c:
			rest = rest[2:]
		case rest != "" && (rest[0] == c || rest[0] == '+' && c == ' '):
			rest = rest[1:]
		default:
			return 0
		}
	}
	return len(text) - len(rest)
}

func isHexOf(digits string, c byte) bool {
	n, err := strconv.ParseUint(digits, 16, 8)
	return err == nil && byte(n) == c
}

// scrub returns a copy of a JSON value with every secret redacted.
func (v *vault) scrub(value any) any {
	if len(v.secrets) == 0 {
		return value
	}
	switch value := value.(type) {
	case string:
		return v.redact(value)
	case float64:
		if slices.Contains(v.secrets, page.Text(value)) {
			return redacted
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = v.scrub(item)
		}
		return items
	case map[string]any:
		return v.scrubObject(value)
	}
	return value
}

func (v *vault) scrubObject(object map[string]any) map[string]any {
	scrubbed := make(map[string]any, len(object))
	for key, value := range object {
		scrubbed[v.redact(key)] = v.scrub(value)
	}
	return scrubbed
}

// holdsSecret reports whether a secret occurs anywhere in the value.
func (v *vault) holdsSecret(value any) bool {
	return len(v.secrets) > 0 && page.Text(v.scrub(value)) != page.Text(value)
}

func (v *vault) text(text string) string { return page.Clip(v.redact(text), maxText) }

// value redacts and clips a JSON value. A structure that is too long becomes text.
func (v *vault) value(value any) any {
	switch value := v.scrub(value).(type) {
	case string:
		return page.Clip(value, maxText)
	case []any, map[string]any:
		if text := page.Text(value); page.Clip(text, maxValue) != text {
			return page.Clip(text, maxValue)
		}
		return value
	default:
		return value
	}
}

func (v *vault) args(args map[string]any) map[string]any {
	shown := make(map[string]any, len(args))
	for _, name := range page.SortedKeys(args)[:min(len(args), page.MaxParams)] {
		shown[v.text(name)] = v.value(args[name])
	}
	return shown
}

// credentialWords mark the URL parameters whose values are not shown.
var credentialWords = strings.Fields("token key secret code pass pwd sig auth session credential jwt otp")

// route hides the credentials that sign-in and signed links put in a URL.
func (v *vault) route(route string) string {
	var shown strings.Builder
	for route != "" {
		end := strings.IndexAny(route[1:], "?&#") + 1
		if end == 0 {
			end = len(route)
		}
		part := route[:end]
		name, _, assigned := strings.Cut(part, "=")
		if assigned && slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
			part = name + "=" + redacted
		}
		shown.WriteString(part)
		route = route[end:]
	}
	return v.text(shown.String())
}
