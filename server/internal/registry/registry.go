// Package registry stores the named connections that an admin configures, model
// profiles and tools: each is a specification with a secret, sealed at rest.
package registry

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// maxAge bounds how long a node that missed a notification uses an old entry.
const maxAge = 5 * time.Second

// CheckName returns an error unless name can name an entry.
func CheckName(noun, name string) error {
	if flows.IsName(name) {
		return nil
	}
	return fault.New(fault.Invalid, `%.80q cannot name a %s; use up to 64 letters, digits, ".", "_" and "-", starting with a letter or digit`, name, noun)
}

// Entry is one stored connection.
type Entry[S any] struct {
	Name      string
	Spec      S
	UpdatedAt time.Time
	UpdatedBy string

	sealed string
}

// HasSecret reports whether a secret is stored with the entry.
func (e Entry[S]) HasSecret() bool { return e.sealed != "" }

// Registry is a table of entries with specification S, and a cache of the values
// V that are built from them.
type Registry[S, V any] struct {
	db    *store.Store
	box   *auth.Box
	bus   bus.Bus
	noun  string
	table string
	build func(e Entry[S], secret string) (V, error)

	// Close stops listening for changes.
	Close func()

	mu      sync.Mutex
	cache   map[string]cached[V]
	changes int
}

type cached[V any] struct {
	value V
	read  time.Time
}

// New returns the registry kept in the table named noun+"s".
func New[S, V any](db *store.Store, box *auth.Box, b bus.Bus, noun string, build func(Entry[S], string) (V, error)) *Registry[S, V] {
	r := &Registry[S, V]{db: db, box: box, bus: b, noun: noun, table: noun + "s", build: build, cache: map[string]cached[V]{}}
	r.Close = bus.Watch(b, r.table, func(name []byte) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if delete(r.cache, string(name)); len(name) == 0 {
			clear(r.cache)
		}
		r.changes++
	})
	return r
}

// Use returns the value built from an entry, or a NotFound error.
func (r *Registry[S, V]) Use(ctx context.Context, name string) (V, error) {
	r.mu.Lock()
	hit, ok := r.cache[name]
	changes := r.changes
	r.mu.Unlock()
	if ok && time.Since(hit.read) < maxAge {
		return hit.value, nil
	}
	value, err := r.load(ctx, name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && changes == r.changes {
		r.cache[name] = cached[V]{value, time.Now()}
	}
	return value, err
}

func (r *Registry[S, V]) load(ctx context.Context, name string) (none V, err error) {
	entry, err := r.Get(r.db.Read(ctx), name)
	if err != nil {
		return none, err
	}
	if !entry.HasSecret() {
		return r.build(entry, "")
	}
	secret, err := r.box.Open(entry.sealed, r.noun+":"+name)
	if err != nil {
		return none, err
	}
	return r.build(entry, secret)
}

const columns = "SELECT name, spec, secret, updated_at, updated_by FROM "

func scan[S any](row store.Row) (e Entry[S], err error) {
	err = row.Scan(&e.Name, store.JSON(&e.Spec), &e.sealed, &e.UpdatedAt, &e.UpdatedBy)
	return e, err
}

// Get returns an entry, or a NotFound error.
func (r *Registry[S, V]) Get(from store.Reader, name string) (Entry[S], error) {
	entry, err := scan[S](from.QueryRow(columns+r.table+" WHERE name = $1", name))
	if errors.Is(err, store.ErrNoRows) {
		return entry, r.missing(name)
	}
	return entry, err
}

func (r *Registry[S, V]) missing(name string) error {
	return fault.New(fault.NotFound, "there is no %s %q", r.noun, name)
}

// List returns up to limit entries whose names follow after, in order of name.
func (r *Registry[S, V]) List(ctx context.Context, after string, limit int) ([]Entry[S], error) {
	return store.All(r.db.Read(ctx), scan[S], columns+r.table+" WHERE name > $1 ORDER BY name LIMIT $2", after, limit)
}

// Put creates or replaces an entry as part of tx. A nil secret keeps the stored one.
func (r *Registry[S, V]) Put(ctx context.Context, tx *store.Tx, name string, spec S, secret *string) (Entry[S], error) {
	entry := Entry[S]{Name: name, Spec: spec, UpdatedAt: store.Now(), UpdatedBy: auth.From(ctx).String()}
	if secret != nil && *secret != "" {
		entry.sealed = r.box.Seal(*secret, r.noun+":"+name)
	}
	err := tx.QueryRow("INSERT INTO "+r.table+` (name, spec, secret, updated_at, updated_by) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, updated_at = excluded.updated_at, updated_by = excluded.updated_by,
			secret = CASE WHEN $6 THEN `+r.table+`.secret ELSE excluded.secret END
		RETURNING secret`, name, store.JSON(spec), entry.sealed, entry.UpdatedAt, entry.UpdatedBy, secret == nil).Scan(&entry.sealed)
	if err != nil {
		return entry, err
	}
	return entry, r.changed(ctx, tx, "put", name)
}

// Delete removes an entry and its secret.
func (r *Registry[S, V]) Delete(ctx context.Context, name string) error {
	return r.db.Write(ctx, func(tx *store.Tx) error {
		removed, err := tx.Exec("DELETE FROM "+r.table+" WHERE name = $1", name)
		if err != nil {
			return err
		}
		if removed == 0 {
			return r.missing(name)
		}
		return r.changed(ctx, tx, "delete", name)
	})
}

func (r *Registry[S, V]) changed(ctx context.Context, tx *store.Tx, verb, name string) error {
	tx.AfterCommit(func() { r.bus.Publish(r.table, []byte(name)) })
	return auth.Audit(ctx, tx, r.noun+"."+verb, name)
}
