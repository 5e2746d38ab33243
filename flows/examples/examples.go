// Package examples holds the sample resources that "stepwell serve --demo" loads.
package examples

import "embed"

// Files are the examples, each a file that "stepwell apply" takes by itself.
//
//go:embed *.yaml
var Files embed.FS
