package flows

import (
	"encoding/json"
	"fmt"
)

// MaxNesting is how deep runs may nest, the root run included.
const MaxNesting = 8

// Pinned is one definition of a flow, fixed for the life of a run.
type Pinned struct {
	ID          string     `json:"id"`
	Version     string     `json:"version,omitempty"` // empty for a draft
	Description string     `json:"description,omitempty"`
	Definition  Definition `json:"definition"`
}

// Snapshot is a flow with every flow version and agent generation that it can
// reach. It is shared between runs and must not be changed.
type Snapshot struct {
	Root   *Pinned            `json:"root"`
	Flows  map[string]*Pinned `json:"flows,omitempty"`  // by Target.Key
	Agents map[string]*Agent  `json:"agents,omitempty"` // by Target.Key

	hash    string
	encoded []byte
}

// NewSnapshot seals the given content. The keys are those of Target.Key, as
// the definitions refer to them.
func NewSnapshot(root *Pinned, flows map[string]*Pinned, agents map[string]*Agent) *Snapshot {
	s := &Snapshot{Root: root, Flows: flows, Agents: agents}
	s.encoded = mustJSON(s)
	s.hash = digest(s.encoded)
	return s
}

// OpenSnapshot reads back what Bytes gave.
func OpenSnapshot(encoded []byte) (*Snapshot, error) {
	s := &Snapshot{encoded: encoded, hash: digest(encoded)}
	if err := json.Unmarshal(encoded, s); err != nil {
		return nil, fmt.Errorf("reading snapshot %s: %w", s.hash, err)
	}
	return s, nil
}

// Hash is the snapshot's address: the SHA-256 of Bytes, in hex.
func (s *Snapshot) Hash() string { return s.hash }

// Bytes is the stored form of the snapshot.
func (s *Snapshot) Bytes() []byte { return s.encoded }

// Flow resolves a reference made anywhere in the snapshot. It is nil only for
// a reference that no pinned definition or agent makes.
func (s *Snapshot) Flow(ref FlowRef) *Pinned { return s.Flows[ref.String()] }

// Agent resolves a target of kind agent, as Flow does a flow.
func (s *Snapshot) Agent(t Target) *Agent { return s.Agents[t.Key()] }
