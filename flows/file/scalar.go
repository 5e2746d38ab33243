package file

import (
	"fmt"
	"regexp"

	"github.com/stepwell-run/stepwell/flows/page"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	yamlNumber = regexp.MustCompile(`^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+|0x[[:xdigit:]]+|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// plainValue is the JSON for an unquoted scalar, or "" if it is text. It follows
// YAML 1.2, in which on, no and dates are text, and keeps a number's digits as
// they are. A number that JSON spells differently is refused: 01234 and
// +4930123 are as often a postcode and a telephone number.
func plainValue(text string) (string, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "null", nil
	case "true", "True", "TRUE":
		return "true", nil
	case "false", "False", "FALSE":
		return "false", nil
	}
	switch {
	case text[0] > '9' || !yamlNumber.MatchString(text):
		return "", nil
	case jsonNumber.MatchString(text):
		return text, nil
	}
	return "", fmt.Errorf("%s could be text or a number; put it in quotes, or write the number plainly, like 7 or 0.5", page.Clip(text, 40))
}
