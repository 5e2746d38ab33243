package store

import (
	"context"
	"errors"
)

// A joint is the one transaction of all the work under a context.
type joint struct {
	tx         *Tx
	afterwards []func(context.Context) error
}

type jointKey struct{}

func jointOf(ctx context.Context) *joint {
	j, _ := ctx.Value(jointKey{}).(*joint)
	return j
}

// Atomically makes one Write of all the writes that work makes with its context: either
// all of them count or none does. Reads with that context see them. work runs on the
// writer's goroutine and every other write waits for it, so it must not wait for anything,
// and it must fail if one of its writes fails after changing something.
func (s *Store) Atomically(ctx context.Context, work func(context.Context) error) error {
	j := &joint{}
	err := s.Write(ctx, func(tx *Tx) error {
		j.tx = tx
		return work(context.WithValue(ctx, jointKey{}, j))
	})
	if err != nil {
		return err
	}
	for _, then := range j.afterwards {
		err = errors.Join(err, then(ctx))
	}
	return err
}

// Tentative reports whether reads with ctx see changes that may yet be undone. What
// they give must not be cached, and what is cached may be out of date.
func Tentative(ctx context.Context) bool { return jointOf(ctx) != nil }

// Afterwards calls then once the writes that were made with ctx are on disk: at once,
// except under [Store.Atomically]. Unlike a hook of [Tx.AfterCommit], it may block.
func Afterwards(ctx context.Context, then func(context.Context) error) error {
	if j := jointOf(ctx); j != nil {
		j.afterwards = append(j.afterwards, then)
		return nil
	}
	return then(ctx)
}
