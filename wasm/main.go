//go:build wasip1

// Command wasm is the browser's module: the engine as a WASI reactor.
//
// The host calls reserve, writes a message's changes and body as two lines at the
// address that it returns, and calls handle with the rest of the message. The
// commands to carry out are then at output, for the length that handle returned.
package main

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/stepwell-run/stepwell/wasm/bridge"
	"github.com/stepwell-run/stepwell/wasm/engine"
)

var (
	runtime       = engine.New()
	inbox, outbox []byte
)

//go:wasmexport reserve
func reserve(size int32) unsafe.Pointer {
	inbox = slices.Grow(inbox[:0], int(size))
	return unsafe.Pointer(unsafe.SliceData(inbox))
}

//go:wasmexport handle
func handle(size int32, now float64, sameTurn bool, replyTo int32) int32 {
	changes, body, _ := bytes.Cut(inbox[:size], []byte("\n"))
	outbox = runtime.Handle(bridge.Message{Now: now, SameTurn: sameTurn, Changes: changes, ReplyTo: int(replyTo), Body: body})
	return int32(len(outbox))
}

//go:wasmexport output
func output() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(outbox)) }

func main() {}
