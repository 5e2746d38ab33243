package tools

import (
	"bytes"
	"fmt"
)

// Limits on what a module declares. wazero sets memory aside for whatever count or length
// it reads, and each instance gets its table outside its memory limit.
const (
	maxEntries      = 1_000_000 // of one section, or of the function table
	maxLocals       = 50_000    // of one function
	maxModuleLocals = 10_000_000
)

// Numbers of the WebAssembly binary format.
const (
	header = "\x00asm\x01\x00\x00\x00"

	customSection, typeSection, importSection, tableSection, exportSection = 0, 1, 2, 4, 7
	startSection, elementSection, codeSection, dataSection                 = 8, 9, 10, 11

	moduleName, functionNames, localNames = 0, 1, 2
	functionType, funcref                 = 0x60, 0x70
)

// checkShape reads every count and length in a module before it is compiled, and refuses
// one that is over a limit or promises more than is there. The rest it leaves to the compiler.
func checkShape(module []byte) error {
	sections, isModule := bytes.CutPrefix(module, []byte(header))
	r := &reader{rest: sections, tally: &tally{}}
	for isModule && r.more() {
		r.entries = 0
		checkSection(r.byte(), r.sized())
	}
	return r.err
}

func checkSection(id byte, s *reader) {
	switch id {
	case customSection:
		if string(s.sized().rest) == "name" {
			checkNames(s)
		}
	case typeSection:
		s.each(checkType)
	case importSection:
		s.each(checkImport)
	case tableSection:
		s.each(checkTable)
	case exportSection:
		s.each(func(r *reader) { r.sized(); r.byte(); r.skipNumber() })
	case startSection:
	case elementSection:
		s.each(checkElements)
	case codeSection:
		s.each(func(r *reader) { checkLocals(r.sized()) })
	case dataSection:
		s.each(checkData)
	default:
		s.count()
	}
}

func checkNames(s *reader) {
	named := func(r *reader) { r.skipNumber(); r.sized() }
	for s.more() {
		id, part := s.byte(), s.sized()
		switch id {
		case moduleName:
			part.sized()
		case functionNames:
			part.each(named)
		case localNames:
			part.each(func(r *reader) { r.skipNumber(); r.each(named) })
		default:
			continue
		}
		if part.more() { // wazero would read on from here
			s.fail(errMalformed)
		}
	}
}

func checkType(r *reader) {
	if r.byte() != functionType {
		r.fail(errReferences)
	}
	r.each((*reader).valueType) // the parameters
	r.each((*reader).valueType) // the results
}

func checkImport(r *reader) {
	if from, name := r.sized(), r.sized(); r.byte() != 0 {
		r.fail(fmt.Errorf("imports %.100q from %.100q, which is no function, and only WASI preview 1 is provided", name.rest, from.rest))
	}
	r.skipNumber()
}

func checkTable(r *reader) {
	if r.byte() != funcref {
		r.fail(errReferences)
	}
	hasMaximum := r.byte()&1 != 0
	if entries := r.number(); entries > maxEntries {
		r.fail(fmt.Errorf("has a table of %d functions, and the limit is %d", entries, maxEntries))
	}
	if hasMaximum {
		r.skipNumber()
	}
}

// The flags of a segment of elements or data.
const inactive, indexed, computed = 1, 2, 4

// segment passes over where a segment goes, and returns its flags.
func segment(r *reader) uint64 {
	flags := r.number()
	if flags&(inactive|indexed) == indexed {
		r.skipNumber()
	}
	if flags&inactive == 0 {
		r.constant()
	}
	return flags
}

func checkData(r *reader) {
	segment(r)
	r.sized()
}

func checkElements(r *reader) {
	flags := segment(r)
	if flags&(inactive|indexed) != 0 {
		r.valueType()
	}
	if flags&computed != 0 {
		r.each((*reader).constant)
	} else {
		r.each((*reader).skipNumber)
	}
}

func checkLocals(body *reader) {
	var locals uint64
	for groups := body.number(); groups > 0 && body.err == nil; groups-- {
		if locals += body.number(); locals > maxLocals {
			body.fail(fmt.Errorf("has a function with more than %d locals, the limit", maxLocals))
		}
		body.valueType()
	}
	if body.locals += locals; body.locals > maxModuleLocals {
		body.fail(fmt.Errorf("has more than %d locals in all, the limit", maxModuleLocals))
	}
}
