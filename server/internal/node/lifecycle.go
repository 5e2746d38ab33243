package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/api"
)

// shutdownGrace is how long requests in progress may take once Close is called.
const shutdownGrace = 5 * time.Second

// Config says how to run a node.
type Config struct {
	Addr      string // host:port; port 0 takes a free one
	Data      string // the data folder
	Database  string // a PostgreSQL URL, which takes the place of Data
	PublicURL string // where people reach it, if not at Addr
	Demo      bool
	MCPConfig string // a file of stdio MCP servers
	Version   string
	Log       *slog.Logger
	// Getenv reads the settings that have no flag, such as keys.
	Getenv func(string) string
	// Listen binds Addr. It is net.Listen by default.
	Listen func(network, address string) (net.Listener, error)
	Operations
}

// lifecycle starts and stops what a Node is made of.
type lifecycle struct {
	listener net.Listener
	stopping context.Context // ends first when the node closes
	stop     context.CancelFunc
	closers  []func() error
	failed   chan error
	leaving  atomic.Bool // no longer ready, though still serving
}

// Start opens the data folder and serves until Close. When it returns, requests
// are being answered.
func Start(ctx context.Context, config Config) (*Node, error) {
	keepBallast()
	listener, address, err := listen(config)
	if err != nil {
		return nil, err
	}
	n := &Node{Config: config, Address: address, lifecycle: lifecycle{listener: listener, failed: make(chan error, 1)}}
	n.stopping, n.stop = context.WithCancel(context.WithoutCancel(ctx))
	mux := http.NewServeMux()
	if err := n.wire(ctx, mux); err != nil {
		return nil, errors.Join(err, listener.Close(), n.Close())
	}
	n.serve(address.strip(n.instrument(mux)))
	return n, nil
}

func (n *Node) serve(handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       api.BodyTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64<<10 - 4096, // net/http allows 4,096 bytes more
		ErrorLog:          slog.NewLogLogger(n.Log.Handler(), slog.LevelError),
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := server.Serve(n.listener); !errors.Is(err, http.ErrServerClosed) {
			n.failed <- err
		}
	}()
	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // the listener is closed already, which is all that it could report
		}
		<-stopped
		return nil
	})
}

// onClose adds something to stop. Closers run in reverse order.
func (l *lifecycle) onClose(closer func() error) {
	l.closers = append(l.closers, closer)
}

// ListenAddr returns the host and port that the node is bound to.
func (l *lifecycle) ListenAddr() string { return l.listener.Addr().String() }

// Failed delivers the error if the node can no longer accept connections.
func (l *lifecycle) Failed() <-chan error { return l.failed }

// Shutdown is Close, after /readyz has failed for the drain delay.
func (n *Node) Shutdown() error {
	n.leaving.Store(true)
	time.Sleep(n.DrainDelay)
	return n.Close()
}

// Close stops taking requests, waits for the node's goroutines and closes the
// database. Calling it again does nothing.
func (l *lifecycle) Close() (err error) {
	l.stop()
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.closers = nil
	return err
}
