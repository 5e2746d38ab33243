package file

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v4"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
)

// A converter writes the documents of one file as JSON, expanding their aliases
// and merges within one budget.
type converter struct {
	file string
	left int // bytes that the file may still expand to

	root     *yaml.Node
	out      *bytes.Buffer
	texts    *json.Encoder // writes to out
	problems Problems
	stopped  bool
}

func (c *converter) document(root *yaml.Node) (json.RawMessage, Problems) {
	c.root, c.out, c.problems, c.stopped = root, new(bytes.Buffer), nil, false
	c.texts = json.NewEncoder(c.out)
	c.texts.SetEscapeHTML(false)
	c.value(root, 1)
	c.spend(0)
	c.left -= c.out.Len()
	return c.out.Bytes(), c.problems
}

func (c *converter) refuse(n *yaml.Node, format string, args ...any) {
	if !c.stopped {
		c.problems = append(c.problems, refuse(Place{c.file, n.Line, n.Column}, format, args...)...)
		c.stopped = len(c.problems) >= flows.MaxProblems
	}
}

// spend charges work that writes nothing, and reports whether to go on.
func (c *converter) spend(cost int) bool {
	switch c.left -= cost; {
	case c.out.Len() > flows.MaxDefinitionBytes:
		c.refuse(c.root, "is larger than %d MiB as JSON, with any aliases expanded; that is the limit for one document", flows.MaxDefinitionBytes>>20)
	case c.out.Len() > c.left:
		c.refuse(c.root, "takes the file past %d MiB as JSON, with any aliases expanded; that is the limit for one file", MaxBytes>>20)
	default:
		return !c.stopped
	}
	c.stopped = true
	return false
}

// enter reports whether a collection at this depth may be read.
func (c *converter) enter(n *yaml.Node, depth int) bool {
	if depth > flows.MaxDepth {
		c.refuse(n, "nests more than %d levels deep, the limit", flows.MaxDepth)
		c.stopped = true
	}
	return c.spend(0)
}

func (c *converter) value(n *yaml.Node, depth int) {
	n = resolved(n)
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" || n.Tag == "!" {
		c.refuse(n, "starts with %s, which YAML reads as a tag; put the whole value in quotes", page.Clip(n.Tag, 40))
	}
	switch {
	case n.Kind == yaml.ScalarNode:
		c.scalar(n)
	case !c.enter(n, depth):
	case n.Kind == yaml.MappingNode:
		c.out.WriteByte('{')
		c.members(n, depth, 0, map[string]bool{})
		c.out.WriteByte('}')
	default:
		c.out.WriteByte('[')
		for i := 0; i < len(n.Content) && c.spend(0); i++ {
			if i > 0 {
				c.out.WriteByte(',')
			}
			c.value(n.Content[i], depth+1)
		}
		c.out.WriteByte(']')
	}
}

// mergeCost is charged for each key that a merge considers, written or not.
const mergeCost = 8

// members writes a mapping's own keys, and then those of the mappings that it
// merges with <<, skipping the keys that are written already.
func (c *converter) members(n *yaml.Node, depth, merges int, written map[string]bool) {
	var merged []*yaml.Node
	own := map[string]int{}
	for i := 0; i < len(n.Content) && c.spend(min(merges, 1)*(mergeCost+len(resolved(n.Content[i]).Value))); i += 2 {
		key, value := resolved(n.Content[i]), resolved(n.Content[i+1])
		switch line := own[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.refuse(n, "has a key that is not text; if this is a {{slot}}, put it in quotes")
		case isMerge(key) && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case isMerge(key):
			merged = append(merged, value)
		case line > 0:
			c.refuse(key, "%q is given twice, first on line %d; keep one, or put --- between two documents", page.Clip(key.Value, 80), line)
		case !written[key.Value]:
			if len(written) > 0 {
				c.out.WriteByte(',')
			}
			written[key.Value], own[key.Value] = true, key.Line
			c.text(key.Value)
			c.out.WriteByte(':')
			c.value(value, depth+1)
		}
	}
	for _, source := range merged {
		if source = resolved(source); source.Kind != yaml.MappingNode {
			c.refuse(source, "is merged with <<, so it must be a mapping")
		} else if c.spend(mergeCost) && c.enter(source, merges+1) {
			c.members(source, depth, merges+1, written)
		}
	}
}

func (c *converter) scalar(n *yaml.Node) {
	if n.Style != 0 {
		c.text(n.Value)
	} else if literal, err := plainValue(n.Value); err != nil {
		c.refuse(n, "%v", err)
	} else if literal == "" {
		c.text(n.Value)
	} else {
		c.out.WriteString(literal)
	}
}

func (c *converter) text(text string) {
	_ = c.texts.Encode(text)        // a string always encodes
	c.out.Truncate(c.out.Len() - 1) // the encoder's newline
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.Style == 0 }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}
