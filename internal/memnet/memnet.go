// Package memnet is a network in memory, for tests on the fake clock of testing/synctest,
// which stands still while any goroutine reads a real socket.
package memnet

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
)

// Listener takes the connections that its Dial makes. They have no buffer.
type Listener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// Listen returns a listener that nothing else can reach.
func Listen() *Listener { return &Listener{conns: make(chan net.Conn), closed: make(chan struct{})} }

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Close implements net.Listener.
func (l *Listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

// Addr implements net.Listener.
func (l *Listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

// Dial connects to the listener, whatever the address.
func (l *Listener) Dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.conns <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Transport sends every request to the listener.
func (l *Listener) Transport() *http.Transport { return &http.Transport{DialContext: l.Dial} }

// Serve runs a handler until the test ends, and returns the transport that reaches it.
func Serve(t testing.TB, handler http.HandlerFunc) *http.Transport {
	listener, server := Listen(), &http.Server{Handler: handler}
	go func() { _ = server.Serve(listener) }() // it fails once it is closed
	t.Cleanup(func() { _ = server.Close() })
	return listener.Transport()
}
