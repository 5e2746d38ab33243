package file

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"
)

// Format writes a value's JSON form as one YAML document, keeping the order of
// its keys and the digits of its numbers. Parse reads it back the same.
func Format(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	root := newCursor("", data).node(gjson.ParseBytes(data), 0)
	restyle(root)
	return yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

// mistakable matches text that this or an older YAML reader would take for something else.
var mistakable = regexp.MustCompile(`^(?i:[-+]?\.?\d.*|[-+]?\.(inf|nan)|y|n|yes|no|off|on|true|false|null|~|<<|=|)$`)

// restyle drops the quotes that JSON needs and YAML does not.
func restyle(n *yaml.Node) {
	for _, child := range n.Content {
		restyle(child)
	}
	if n.Style != yaml.DoubleQuotedStyle || strings.ContainsFunc(n.Value, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		return
	}
	if !strings.Contains(n.Value, "\n") && !mistakable.MatchString(n.Value) {
		n.Style = 0 // the encoder still quotes what the syntax requires
	} else if strings.Index(n.Value, "\n") > 0 && n.Value[0] != ' ' {
		n.Style = yaml.LiteralStyle
	}
}
