package bus

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// pieceBytes leaves room for a piece's heading under NOTIFY's limit of 8,000.
const pieceBytes = 7900

type message struct {
	Topic   string `json:"t"`
	Payload []byte `json:"p,omitempty"`
}

// A packet is what one node sends at a time.
type packet struct {
	Node string `json:"node"`
	// Serial counts from 1. It skips a number where messages were left out.
	Serial   int64     `json:"serial"`
	Beat     bool      `json:"beat,omitempty"`
	Last     bool      `json:"last,omitempty"`
	Messages []message `json:"messages,omitempty"`
}

// pieces returns the packet as notifications, each headed by how many follow it.
// Sent in one transaction, they arrive together and in order. The heading also keeps
// PostgreSQL from folding equal pieces into one.
func (p packet) pieces() (pieces []string) {
	data, _ := json.Marshal(p) // it holds only text, bytes and numbers
	for text := base64.StdEncoding.EncodeToString(data); text != ""; {
		size := min(len(text), pieceBytes)
		pieces = append(pieces, fmt.Sprintf("%d %s", (len(text)-1)/pieceBytes, text[:size]))
		text = text[size:]
	}
	return pieces
}

// An assembler puts packets together again.
type assembler struct{ text strings.Builder }

// add returns a packet once its last piece has come.
func (a *assembler) add(piece string) (p packet, whole bool, err error) {
	following, text, _ := strings.Cut(piece, " ")
	if a.text.WriteString(text); following != "0" {
		return p, false, nil
	}
	defer a.text.Reset()
	data, err := base64.StdEncoding.DecodeString(a.text.String())
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	return p, err == nil, err
}
