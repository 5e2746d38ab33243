// Package static holds the files that the server sends to browsers. build.mjs
// makes them from src and from the runtime's sources.
package static

import "embed"

// Files has the folders console, demo and runtime.
//
//go:embed console demo runtime
var Files embed.FS
