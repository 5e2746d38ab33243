package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// openData opens the database, the bus and the secret key.
func (n *Node) openData(ctx context.Context) error {
	open := n.openFolder
	if n.Database != "" {
		open = n.joinCluster
	}
	if key := n.Getenv("STEPWELL_SECRET_KEY"); key != "" {
		var err error
		if n.Box, err = auth.NewBox(key); err != nil {
			return fmt.Errorf("STEPWELL_SECRET_KEY: %w", err)
		}
	}
	if err := open(ctx); err != nil {
		return err
	}
	n.Auth = auth.NewService(n.DB, n.Bus)
	return nil
}

func (n *Node) openFolder(ctx context.Context) error {
	release, err := store.Reserve(n.Data)
	if err != nil {
		return err
	}
	n.onClose(release)
	if n.DB, err = store.Open(ctx, n.Data); err != nil {
		return err
	}
	n.onClose(n.DB.Close)
	n.Bus = &bus.Local{}
	if n.Box != nil {
		return n.Box.CheckFolder(n.Data)
	}
	n.Box, err = auth.LoadBox(n.Data)
	return err
}

func (n *Node) joinCluster(ctx context.Context) (err error) {
	if n.Box == nil {
		return errors.New("PostgreSQL needs STEPWELL_SECRET_KEY, the same on every node; make one with: openssl rand -hex 32")
	}
	if n.DB, err = store.Connect(ctx, n.Database); err != nil {
		return err
	}
	n.onClose(n.DB.Close)
	if err := n.DB.Write(ctx, func(tx *store.Tx) error { return store.AgreeOnKey(tx, n.Box.Fingerprint()) }); err != nil {
		return err
	}
	shared, err := bus.Connect(ctx, n.DB.Pool(), n.Log)
	if err != nil {
		return err
	}
	n.Bus = shared
	n.onClose(shared.Close)
	return nil
}
