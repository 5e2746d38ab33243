package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v4"

	"github.com/stepwell-run/stepwell/flows"
)

func parseJSON(name string, text []byte) ([]*yaml.Node, Problems) {
	c := newCursor(name, text)
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return nil, refuse(c.at(max(int(bad.Offset)-1, 0)), "is not valid JSON: %v", bad)
	}
	return []*yaml.Node{c.node(gjson.ParseBytes(text), 0)}, nil
}

// A cursor turns byte offsets, which must not decrease, into places.
type cursor struct {
	text   []byte
	offset int
	place  Place
}

func newCursor(name string, text []byte) *cursor {
	return &cursor{text: text, place: Place{name, 1, 1}}
}

func (c *cursor) at(offset int) Place {
	passed := c.text[c.offset:offset]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		c.place.Line += bytes.Count(passed, []byte("\n"))
		c.place.Column, passed = 1, passed[last+1:]
	}
	c.place.Column += utf8.RuneCount(passed)
	c.offset = offset
	return c.place
}

// node gives a JSON value the form of parsed YAML. It stops just past the depth
// at which the value is refused anyway.
func (c *cursor) node(value gjson.Result, depth int) *yaml.Node {
	at := c.at(value.Index)
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: at.Line, Column: at.Column}
	switch {
	case value.Type == gjson.String:
		n.Value, n.Style = value.Str, yaml.DoubleQuotedStyle
	case value.IsObject():
		n.Kind = yaml.MappingNode
	case value.IsArray():
		n.Kind = yaml.SequenceNode
	default:
		n.Value = value.Raw
	}
	if n.Kind != yaml.ScalarNode && depth <= flows.MaxDepth {
		value.ForEach(func(key, child gjson.Result) bool {
			if n.Kind == yaml.MappingNode {
				n.Content = append(n.Content, c.node(key, depth))
			}
			n.Content = append(n.Content, c.node(child, depth+1))
			return true
		})
	}
	return n
}
