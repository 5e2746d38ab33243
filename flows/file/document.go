package file

import (
	"encoding/json"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Document is one value of a file.
type Document struct {
	JSON json.RawMessage

	file string
	root *yaml.Node
}

// Locate puts problems that were found in the document's JSON at their places.
func (d Document) Locate(problems flows.Problems) (located Problems) {
	for _, p := range problems {
		located = append(located, Problem{d.Place(p.Path), p})
	}
	return located
}

// Place is where the key or list item at a path starts. For one that the
// document lacks, it is the place of the nearest parent.
func (d Document) Place(path string) Place {
	at, value := d.root, d.root
	for path != "" {
		start, child, rest := descend(resolved(value), path)
		if child == nil {
			break
		}
		at, value, path = start, child, strings.TrimPrefix(rest, ".")
	}
	return Place{d.file, at.Line, at.Column}
}

// descend takes the first step of a path. A key may hold dots, so the longest that fits wins.
func descend(n *yaml.Node, path string) (start, child *yaml.Node, rest string) {
	if n.Kind == yaml.SequenceNode {
		number, rest, _ := strings.Cut(path[1:], "]")
		if i, err := strconv.Atoi(number); err == nil && i >= 0 && i < len(n.Content) {
			return n.Content[i], n.Content[i], rest
		}
		return nil, nil, ""
	}
	rest = path
	for i := 0; i < len(n.Content); i += 2 {
		key := page.Clip(resolved(n.Content[i]).Value, 80)
		if flows.Within(path, key) && len(path)-len(key) < len(rest) {
			start, child, rest = n.Content[i], n.Content[i+1], path[len(key):]
		}
	}
	return start, child, rest
}
