package tools

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

var (
	errMalformed  = errors.New("is not a WebAssembly module: a length or count in it does not match what follows, so it is cut short or damaged")
	errReferences = errors.New("needs reference types, which are not provided")
)

// A reader is what is left of a WebAssembly module, or of a part of it. After a failure it gives zeros.
type reader struct {
	rest []byte
	*tally
}

// A tally is shared by the readers of one module.
type tally struct {
	err     error  // the first
	entries uint64 // of this section, with those of the lists inside it
	locals  uint64
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) more() bool { return r.err == nil && len(r.rest) > 0 }

func (r *reader) take(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.fail(errMalformed)
	} else if r.err == nil {
		taken, r.rest = r.rest[:n], r.rest[n:]
	}
	return taken
}

func (r *reader) byte() byte {
	if taken := r.take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// number reads a count, a length or an index.
func (r *reader) number() uint64 {
	value, n := binary.Uvarint(r.rest)
	if n <= 0 || value > math.MaxUint32 || r.take(uint64(n)) == nil {
		r.fail(errMalformed)
		return 0
	}
	return value
}

// skipNumber passes over an integer of any size and sign.
func (r *reader) skipNumber() {
	for r.byte() >= 0x80 {
	}
}

// sized reads a length, and that many bytes.
func (r *reader) sized() *reader { return &reader{r.take(r.number()), r.tally} }

func (r *reader) count() uint64 {
	n := r.number()
	if r.entries += n; r.entries > maxEntries {
		r.fail(fmt.Errorf("has a section of %d entries, and the limit is %d", r.entries, maxEntries))
	}
	return n
}

// each reads a list.
func (r *reader) each(entry func(*reader)) {
	for n := r.count(); n > 0 && r.err == nil; n-- {
		entry(r)
	}
}

func (r *reader) valueType() {
	const nullableReference, reference = 0x63, 0x64 // the only ones of more than a byte
	if t := r.byte(); t == nullableReference || t == reference {
		r.fail(errReferences)
	}
}

// constant passes over an expression that gives an offset or a function.
func (r *reader) constant() {
	const end, globalGet, i32Const, refNull, refFunc = 0x0b, 0x23, 0x41, 0xd0, 0xd2
	op := r.byte()
	r.skipNumber()
	if op != globalGet && op != i32Const && op != refNull && op != refFunc || r.byte() != end {
		r.fail(errors.New("has a segment whose offset or function is not a plain constant"))
	}
}
