package tools

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// maxTableEntries bounds a module's function table. Each instance gets one outside its
// memory limit, at eight bytes an entry, and wazero neither caps nor reports its size.
const maxTableEntries = 1_000_000

// Numbers of the WebAssembly binary format.
const (
	headerBytes  = 8
	tableSection = 4
	funcref      = 0x70
)

// checkTable takes a module that has compiled without reference types, and so is
// well formed and has one table at most.
func checkTable(module []byte) error {
	rest := module[headerBytes:]
	next := func() uint64 {
		value, n := binary.Uvarint(rest)
		rest = rest[n:]
		return value
	}
	for len(rest) > 0 {
		if id, size := next(), next(); id != tableSection {
			rest = rest[size:]
			continue
		}
		if tables := next(); tables == 0 {
			return nil
		} else if next() != funcref {
			return errors.New("has a table that needs reference types")
		}
		if _, entries := next(), next(); entries > maxTableEntries {
			return fmt.Errorf("has a table of %d functions, and the limit is %d", entries, maxTableEntries)
		}
		return nil
	}
	return nil
}
