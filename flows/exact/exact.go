// Package exact reads and writes JSON as its author spelt it, which encoding/json does not
// by default: numbers keep their digits, and markup is not escaped.
package exact

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Decode reads the first value in data, with each number as a json.Number.
func Decode(data []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// Encode returns v as compact JSON.
func Encode(v any) ([]byte, error) { return Indent(v, "") }

// Indent is Encode with one member on each line, unless indent is empty.
func Indent(v any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Unescape undoes, in JSON that is to be read as text, the escapes that encoding/json adds for HTML.
var Unescape = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace
