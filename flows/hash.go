package flows

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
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
	tree, err := decodeTree(mustJSON(v))
	if err != nil {
		panic(err)
	}
	return mustJSON(tree)
}

// decodeTree keeps numbers as json.Number, so that large integers stay exact.
func decodeTree(data []byte) (tree any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

func mustJSON(v any) []byte {
	data, err := encodeJSON(v)
	if err != nil {
		panic(err)
	}
	return data
}

func encodeJSON(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
