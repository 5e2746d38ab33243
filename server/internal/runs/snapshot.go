package runs

import (
	"context"
	"errors"
	"sync"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// cachedSnapshotBytes bounds the stored size of the snapshots that are kept decoded.
const cachedSnapshotBytes = 32 << 20

// snapshots holds some of those that are known to be stored.
type snapshots struct {
	mu     sync.Mutex
	byHash map[string]*flows.Snapshot
	bytes  int
}

func (s *snapshots) cached(hash string) *flows.Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byHash[hash]
}

func (s *snapshots) remember(snapshot *flows.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes += len(snapshot.Bytes()); s.byHash == nil || s.bytes > cachedSnapshotBytes {
		s.byHash, s.bytes = map[string]*flows.Snapshot{}, len(snapshot.Bytes())
	}
	s.byHash[snapshot.Hash()] = snapshot
}

func (s *snapshots) read(db store.Reader, hash string) (*flows.Snapshot, error) {
	if snapshot := s.cached(hash); snapshot != nil {
		return snapshot, nil
	}
	var body []byte
	if err := db.QueryRow(`SELECT body FROM run_snapshots WHERE hash = $1`, hash).Scan(&body); err != nil {
		return nil, err
	}
	snapshot, err := flows.OpenSnapshot(body)
	if err == nil {
		s.remember(snapshot)
	}
	return snapshot, err
}

func (s *snapshots) write(tx *store.Tx, snapshot *flows.Snapshot) error {
	if s.cached(snapshot.Hash()) != nil {
		return nil
	}
	tx.AfterCommit(func() { s.remember(snapshot) })
	_, err := tx.Exec(`INSERT INTO run_snapshots (hash, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`, snapshot.Hash(), string(snapshot.Bytes()))
	const link = `INSERT INTO run_snapshot_flows (flow_id, hash) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	if err == nil {
		_, err = tx.Exec(link, snapshot.Root.ID, snapshot.Hash())
	}
	for _, flow := range snapshot.Flows {
		if err == nil {
			_, err = tx.Exec(link, flow.ID, snapshot.Hash())
		}
	}
	return err
}

// Snapshot returns what a run pinned.
func (e *Engine) Snapshot(ctx context.Context, run Record) (*flows.Snapshot, error) {
	return e.snapshots.read(e.db.Read(ctx), run.snapshot)
}

// LiveUser names a run that has pinned the flow and has not ended, or returns "".
func LiveUser(_ context.Context, db store.Reader, flowID string) (string, error) {
	var id string
	err := db.QueryRow(`SELECT id FROM runs WHERE status IN `+liveStatuses+`
		AND snapshot IN (SELECT hash FROM run_snapshot_flows WHERE flow_id = $1) LIMIT 1`, flowID).Scan(&id)
	if errors.Is(err, store.ErrNoRows) {
		return "", nil
	}
	return "run " + id, err
}
