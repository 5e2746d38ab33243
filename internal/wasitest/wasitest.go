// Package wasitest writes the smallest WASI commands that have a given shape.
package wasitest

import (
	"strings"
	"time"
)

// Command is a module that sleeps, and then ends.
type Command struct {
	Sleep time.Duration
	// Table, Locals and Data are counts, the last of empty segments. Memory is in bytes, and Size is that of the whole file.
	Table, Locals, Data, Memory, Size int
}

// The ids of sections in the binary format.
const (
	custom, types, imports, functions, tables, memories, exports, code, data = 0, 1, 2, 3, 4, 5, 7, 10, 11
)

// Header begins every module.
const Header = "\x00asm\x01\x00\x00\x00"

// Bytes returns the module.
func (c Command) Bytes() []byte {
	const pageBytes = 64 << 10
	body := "\x01" + Number(c.Locals) + "\x7f" +
		"\x41\x18\x42" + leb128(int(c.Sleep), 9) + "\x37\x03\x00" + // store the timeout of a clock subscription at 0
		"\x41\x00\x41\x30\x41\x01\x41\x30\x10\x00\x1a\x0b" // poll_oneoff(0, 48, 1, 48)
	module := Header +
		Section(types, "\x02\x60\x00\x00\x60\x04\x7f\x7f\x7f\x7f\x01\x7f") +
		Section(imports, "\x01\x16wasi_snapshot_preview1\x0bpoll_oneoff\x00\x01") +
		Section(functions, "\x01\x00") +
		Section(tables, "\x01\x70\x00"+Number(c.Table)) +
		Section(memories, "\x01\x00"+Number(max(1, (c.Memory+pageBytes-1)/pageBytes))) +
		Section(exports, "\x02\x06_start\x00\x01\x06memory\x02\x00") +
		Section(code, "\x01"+Number(len(body))+body) +
		Section(data, Number(c.Data)+strings.Repeat("\x01\x00", c.Data))
	if room := c.Size - len(module) - len(Section(custom, "\x00")); room > 0 {
		module += Section(custom, "\x00"+strings.Repeat("x", room))
	}
	return []byte(module)
}

// Section frames the content of a section.
func Section(id byte, content string) string { return string(id) + Number(len(content)) + content }

// Number encodes a count or a size.
func Number(n int) string { return leb128(n, 5) }

// leb128 pads a positive number to a width, at which it reads the same signed and unsigned.
func leb128(n, width int) string {
	encoded := make([]byte, width)
	for i := range encoded {
		encoded[i] = byte(n>>(7*i)) | 0x80
	}
	encoded[width-1] &^= 0x80
	return string(encoded)
}

// Boasts returns modules of a few bytes, each of which declares a billion of something.
func Boasts() map[string]string {
	const elements, offset = 9, "\x41\x00\x0b"
	billion := Number(1e9)
	names := func(id byte, content string) string { return Section(custom, "\x04name"+Section(id, content)) }
	modules := map[string]string{
		"types":                         Section(types, billion),
		"parameters":                    Section(types, "\x01\x60"+billion),
		"results":                       Section(types, "\x01\x60\x00"+billion),
		"parameters in a group":         Section(types, "\x01\x4e\x01\x60"+billion),
		"imports":                       Section(imports, billion),
		"letters of an import":          Section(imports, "\x01\x01a"+billion),
		"functions":                     Section(functions, billion),
		"functions after their section": Section(functions, "") + billion,
		"table places":                  Section(tables, "\x01\x70\x00"+billion),
		"letters of an export":          Section(exports, "\x01"+billion),
		"elements":                      Section(elements, "\x01\x00"+offset+billion),
		"computed elements":             Section(elements, "\x01\x05\x70"+billion),
		"bodies":                        Section(code, billion),
		"bytes of code":                 Section(code, "\x01"+billion+"\x00"),
		"locals":                        Section(code, "\x01\x08\x01"+billion+"\x7f\x0b"),
		"bytes of data":                 Section(data, "\x01\x00"+offset+billion),
		"bytes of passive data":         Section(data, "\x01\x01"+billion),
		"letters of a section's name":   Section(custom, billion),
		"letters of its name":           names(0, billion),
		"function names":                names(1, billion),
		"local names":                   names(2, "\x01\x00"+billion),
		"names behind other names":      names(0, "\x00\x01\x00"+billion),
	}
	for what, sections := range modules {
		modules[what] = Header + sections
	}
	return modules
}

// WithLocals returns a command whose functions have so many locals in all.
func WithLocals(n int) []byte {
	var bodies string
	count := 0
	for ; n > 0; count, n = count+1, n-50_000 {
		bodies += "\x08\x01" + Number(min(n, 50_000)) + "\x7f\x0b"
	}
	return []byte(Header + Section(types, "\x01\x60\x00\x00") + Section(functions, Number(count)+strings.Repeat("\x00", count)) +
		Section(exports, "\x01\x06_start\x00\x00") + Section(code, Number(count)+bodies))
}
