package flows

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/stepwell-run/stepwell/flows/exact"
)

// Hash identifies what the definition does. Canvas positions, white space and
// the order of object keys do not count.
func (d Definition) Hash() string { return digest(Canonical(d.WithoutLayout())) }

// WithoutLayout is a copy of the definition with no canvas positions.
func (d Definition) WithoutLayout() Definition {
	d.Nodes = slices.Clone(d.Nodes)
	for i := range d.Nodes {
		d.Nodes[i].Position = nil
	}
	return d
}

// Canonical is v as compact JSON with sorted keys, so that values which mean
// the same compare equal. It panics if v has no JSON form.
func Canonical(v any) []byte {
	tree, err := exact.Decode(mustJSON(v))
	if err != nil {
		panic(err)
	}
	return mustJSON(tree)
}

func mustJSON(v any) []byte {
	data, err := exact.Encode(v)
	if err != nil {
		panic(err)
	}
	return data
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
