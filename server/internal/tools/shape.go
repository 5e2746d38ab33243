package tools

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// Limits on what a module declares, as in browsers. wazero sets memory aside for whatever
// count it reads, and each instance gets its table outside its memory limit.
const (
	maxEntries = 1_000_000 // of one section, or of the function table
	maxLocals  = 50_000    // of one function
)

// Numbers of the WebAssembly binary format.
const (
	header                      = "\x00asm\x01\x00\x00\x00"
	customSection, tableSection = 0, 4
	startSection, codeSection   = 8, 10
	funcref                     = 0x70
)

// checkShape reads a module's counts before it is compiled. What is malformed it leaves to the compiler.
func checkShape(module []byte) (err error) {
	sections, _ := bytes.CutPrefix(module, []byte(header))
	for rest := reader(sections); len(sections) < len(module) && len(rest) > 0 && err == nil; {
		id := rest.number()
		section := rest.sized()
		switch count := section.number(); {
		case id == customSection || id == startSection:
		case count > maxEntries:
			err = fmt.Errorf("has a section of %d entries, and the limit is %d", count, maxEntries)
		case id == tableSection && count > 0:
			err = checkTable(section)
		case id == codeSection:
			err = checkLocals(section)
		}
	}
	return err
}

// checkTable looks at the first table, since without reference types there is no other.
func checkTable(table reader) error {
	if table.number() != funcref {
		return errors.New("has a table that needs reference types")
	}
	if _, entries := table.number(), table.number(); entries > maxEntries {
		return fmt.Errorf("has a table of %d functions, and the limit is %d", entries, maxEntries)
	}
	return nil
}

func checkLocals(bodies reader) error {
	for len(bodies) > 0 {
		body, locals := bodies.sized(), uint64(0)
		for groups := body.number(); groups > 0 && len(body) > 0; groups-- {
			if locals += body.number(); locals > maxLocals {
				return fmt.Errorf("has a function with more than %d locals, the limit", maxLocals)
			}
			body.number() // their type
		}
	}
	return nil
}

// A reader is what is left of a module or a part of it. It ends at anything that it cannot read.
type reader []byte

func (r *reader) number() uint64 {
	value, n := binary.Uvarint(*r)
	if n <= 0 {
		n = len(*r)
	}
	*r = (*r)[n:]
	return value
}

// sized reads a length, and that many bytes.
func (r *reader) sized() (part reader) {
	size := r.number()
	size = min(size, uint64(len(*r)))
	part, *r = (*r)[:size], (*r)[size:]
	return part
}
