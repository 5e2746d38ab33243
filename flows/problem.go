package flows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

// MaxProblems is the most problems that one check reports.
const MaxProblems = 100

// Problem is one mistake, at a path such as "definition.nodes[2].id".
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

// Problems lists mistakes. It is nil when there are none, so compare it with
// nil before using it as an error.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "; ")
}

// Under gives the same problems with parent in front of their paths.
func (ps Problems) Under(parent string) Problems {
	var moved Problems
	for _, p := range ps {
		moved = append(moved, Problem{Join(parent, p.Path), p.Message})
	}
	return moved
}

// Add records a problem, unless it or MaxProblems others are known already.
func (ps *Problems) Add(path, format string, args ...any) {
	if ps.full() {
		return
	}
	if p := (Problem{path, fmt.Sprintf(format, args...)}); !slices.Contains(*ps, p) {
		*ps = append(*ps, p)
	}
}

func (ps *Problems) addAll(parent string, more Problems) {
	for _, p := range more {
		ps.Add(Join(parent, p.Path), "%s", p.Message)
	}
}

// problem is one mistake in a value as a whole.
func problem(format string, args ...any) Problems {
	return Problems{{Message: fmt.Sprintf(format, args...)}}
}

func (ps *Problems) full() bool { return len(*ps) >= MaxProblems }

// Join appends a field, an index or a whole relative path to a path.
func Join(parent, child string) string {
	if parent == "" || child == "" || child[0] == '[' {
		return parent + child
	}
	return parent + "." + child
}

// member is the path of an object's key, which a user chose and may be of any length.
func member(parent, key string) string { return Join(parent, page.Clip(key, 80)) }

// Within reports whether path is parent or lies below it.
func Within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (parent == "" || rest == "" || rest[0] == '.' || rest[0] == '[')
}
