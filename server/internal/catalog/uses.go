package catalog

import (
	"context"
	"errors"
	"strconv"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// item is one revision of a flow, agent or entry; see the table catalog_uses.
type item struct{ kind, id, revision string }

// recordUses replaces what owner is known to refer to.
func recordUses(tx *store.Tx, owner item, uses []flows.Use) error {
	_, err := tx.Exec(`DELETE FROM catalog_uses WHERE owner_kind = $1 AND owner_id = $2 AND owner_revision = $3`, owner.kind, owner.id, owner.revision)
	for i := 0; i < len(uses) && err == nil; i++ {
		target := uses[i].Target
		revision := target.Version
		if target.Generation > 0 {
			revision = strconv.Itoa(target.Generation)
		}
		_, err = tx.Exec(`INSERT INTO catalog_uses VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			owner.kind, owner.id, owner.revision, string(target.Kind), target.ID, revision)
	}
	return err
}

func forgetUses(tx *store.Tx, kind, id string) error {
	_, err := tx.Exec(`DELETE FROM catalog_uses WHERE owner_kind = $1 AND owner_id = $2`, kind, id)
	return err
}

// usedBy finds what would break without a flow or agent: a draft, an entry, an active
// version or a newest generation that refers to it, directly or through older revisions
// that it names outright. An old revision that nothing names holds nothing back, or
// else nothing could ever be deleted; activating it later is refused instead.
func usedBy(kind string) Guard {
	return func(_ context.Context, db store.Reader, id string) (string, error) {
		var user item
		err := db.QueryRow(`WITH RECURSIVE users (kind, id, revision) AS (
				SELECT owner_kind, owner_id, owner_revision FROM catalog_uses WHERE target_kind = $1 AND target_id = $2
				UNION
				SELECT c.owner_kind, c.owner_id, c.owner_revision FROM catalog_uses c
				JOIN users u ON c.target_kind = u.kind AND c.target_id = u.id AND c.target_revision = u.revision AND u.revision <> '')
			SELECT kind, id, revision FROM users u
			WHERE kind = 'entry' OR revision = ''
				OR kind = 'flow' AND EXISTS (SELECT 1 FROM flows f WHERE f.id = u.id AND f.active_version = u.revision)
				OR kind = 'agent' AND EXISTS (SELECT 1 FROM agents a WHERE a.name = u.id AND CAST(a.generation AS TEXT) = u.revision)
			ORDER BY kind, id, revision LIMIT 1`, kind, id).Scan(&user.kind, &user.id, &user.revision)
		switch {
		case errors.Is(err, store.ErrNoRows):
			return "", nil
		case user.kind == "flow" && user.revision != "":
			return "version " + user.revision + " of flow " + user.id, err
		}
		return user.kind + " " + user.id, err
	}
}

func inUse(what, user string) error {
	return fault.New(fault.Conflict, "%s cannot be deleted while %s uses it", what, user)
}
