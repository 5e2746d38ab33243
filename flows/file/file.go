// Package file reads YAML and JSON files as JSON documents that remember where
// each value stood, and writes JSON as YAML that reads back the same.
package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stepwell-run/stepwell/flows"
)

// Limits on one file. docs/limits.md states them for users.
const (
	// MaxBytes bounds it both as it is written and with its aliases expanded.
	MaxBytes = 16 << 20
	// MaxSeparators bounds the marks that can start a value, and so the parser's
	// memory, which is some hundred bytes for each value.
	MaxSeparators = 1_000_000
)

// Place is a position in a file. Lines and columns count characters from 1.
type Place struct {
	File         string
	Line, Column int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is a mistake at a place.
type Problem struct {
	Place
	flows.Problem
}

func (p Problem) String() string { return p.Place.String() + ": " + p.Problem.String() }

// Problems lists mistakes. Compare it with nil before using it as an error.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func refuse(at Place, format string, args ...any) Problems {
	return Problems{{at, flows.Problem{Message: fmt.Sprintf(format, args...)}}}
}

// Parse returns a file's documents, leaving out the empty ones. Each item of a
// top-level list counts as a document. Where there are problems, it still
// returns the documents that have none.
func Parse(name string, data []byte) (documents []Document, problems Problems) {
	if len(data) > MaxBytes {
		return nil, refuse(Place{File: name}, "is larger than %d MiB, the limit; split it into several files", MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, refuse(newCursor(name, text).at(validPrefix(text)), "is not UTF-8 text; save the file as UTF-8")
	}
	if separators(text) > MaxSeparators {
		return nil, refuse(Place{File: name}, "has more than %d lines, commas, list dashes and opening brackets, the limit; split it into several files", MaxSeparators)
	}
	roots, syntax := parse(name, text)
	c := converter{file: name, left: MaxBytes}
	for _, root := range roots {
		items := []*yaml.Node{root}
		if root.Kind == yaml.SequenceNode {
			items = root.Content
		}
		for _, item := range items {
			if c.left < 0 || len(problems) >= flows.MaxProblems {
				return documents, problems
			}
			if data, found := c.document(item); found != nil {
				problems = append(problems, found...)
			} else if string(data) != "null" {
				documents = append(documents, Document{JSON: data, file: name, root: item})
			}
		}
	}
	return documents, append(problems, syntax...)
}

// Fits reports whether a text, as it is written, is within the limits on one file.
func Fits(text []byte) bool { return len(text) <= MaxBytes && separators(text) <= MaxSeparators }

func separators(text []byte) (count int) {
	for _, mark := range []string{",", "[", "{", "- ", "? "} {
		count += bytes.Count(text, []byte(mark))
	}
	return count + max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r")))
}

func validPrefix(text []byte) (length int) {
	for length < len(text) {
		r, size := utf8.DecodeRune(text[length:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		length += size
	}
	return length
}

// parse reads JSON as JSON, because YAML parsers refuse some of its escapes.
func parse(name string, text []byte) (roots []*yaml.Node, _ Problems) {
	if json.Valid(text) || strings.EqualFold(path.Ext(name), ".json") {
		return parseJSON(name, text)
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return roots, syntaxError(name, text, err)
		}
		roots = append(roots, document.Content...)
	}
}

func syntaxError(name string, text []byte, err error) Problems {
	bad, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return refuse(Place{File: name}, "is not valid YAML: %v", err)
	}
	at := Place{name, bad.Mark.Line, max(bad.Mark.Column, 1)}
	if at.Line == 0 {
		at = newCursor(name, text).at(min(bad.Mark.Index, len(text)))
	}
	message := bad.Message
	if start := bad.ContextMark.Line; bad.ContextMsg != "" && start > 0 && start != at.Line {
		message += fmt.Sprintf(" %s from line %d", bad.ContextMsg, start)
	}
	line := lineOf(text, at.Line)
	if above := lineOf(text, at.Line-1); strings.Contains(above, ":\u00a0") { // it was read as text that goes on here
		at.Line, at.Column, line = at.Line-1, 1, above
	}
	return refuse(at, "is not valid YAML: %s%s", message, cmp.Or(advice(line, bad.Message), advice(lineOf(text, bad.ContextMark.Line), "")))
}

// advice gives the fix for the slips that are commonest in flow files.
func advice(line, message string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "; remove the ``` lines"
	case strings.Contains(line, "\u00a0"):
		return "; replace each no-break space with a plain one"
	case strings.Contains(line, "${") || strings.Contains(line, "{{"):
		return "; put the whole value in quotes"
	case strings.HasPrefix(message, "mapping values"):
		return `; check the indentation, and put quotes around a value that holds ": "`
	case strings.HasPrefix(message, "did not find expected key"), strings.Contains(message, "'-' indicator"):
		return "; check the indentation and the quotes"
	}
	return ""
}

func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
