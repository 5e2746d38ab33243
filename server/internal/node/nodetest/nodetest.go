// Package nodetest runs a whole server inside a test.
package nodetest

import (
	"bufio"
	"cmp"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/memnet"
	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

const keyVariable = "STEPWELL_SECRET_KEY"

// Server is a node on a free port, with a client that is its admin.
type Server struct {
	apitest.Client
	Node *node.Node
}

// Start runs a server on a new database until the test ends. Each option may
// change its configuration.
func Start(t testing.TB, options ...func(*node.Config)) *Server {
	t.Helper()
	location := storetest.Location(t)
	config := node.Config{
		Addr:     "127.0.0.1:0",
		Data:     location.Dir,
		Database: location.URL,
		Version:  "test",
		Log:      slog.New(slog.NewTextHandler(t.Output(), nil)),
		Getenv:   func(string) string { return "" },
	}
	for _, option := range options {
		option(&config)
	}
	if getenv := config.Getenv; config.Database != "" && getenv(keyVariable) == "" {
		config.Getenv = func(name string) string {
			return cmp.Or(map[string]string{keyVariable: pgtest.SecretKey}[name], getenv(name))
		}
	}
	s := &Server{}
	s.start(t, config)
	t.Cleanup(s.close)
	admin, err := s.Node.Auth.CreateToken(auth.With(t.Context(), auth.System), auth.NewToken{Role: auth.Admin})
	if err != nil {
		t.Fatal(err)
	}
	s.Client = apitest.NewClient(t, "http://"+s.Node.ListenAddr(), admin.Secret)
	return s
}

// StartInMemory is Start for a test inside a bubble of testing/synctest. The server is
// on SQLite, only its own client reaches it, and that client waits for any time.
func StartInMemory(t testing.TB, options ...func(*node.Config)) *Server {
	t.Helper()
	listener := memnet.Listen()
	s := Start(t, append(options, SQLite, func(config *node.Config) {
		config.Listen = func(string, string) (net.Listener, error) { return listener, nil }
	})...)
	s.HTTP.Transport, s.HTTP.Timeout = listener.Transport(), 0
	return s
}

// SendSlowly writes a request to a server in memory, with a pause between its two
// parts. It returns the refusal, if any.
func (s *Server) SendSlowly(first string, pause time.Duration, rest string) error {
	conn, err := s.HTTP.Transport.(*http.Transport).DialContext(s.T.Context(), "", "")
	if err != nil {
		return err
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	defer conn.Close()
	sending.Go(func() {
		_, _ = io.WriteString(conn, first) // the response tells why a write failed
		time.Sleep(pause)
		_, _ = io.WriteString(conn, rest)
	})
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return err
	}
	body, _ := io.ReadAll(response.Body)
	return apitest.Response{Status: response.StatusCode, Body: body}.Err()
}

// Demo is the option that turns the demo on.
func Demo(config *node.Config) { config.Demo = true }

// SQLite is the option for a test that is about SQLite, whatever database is selected.
func SQLite(config *node.Config) { config.Database = "" }

// On returns the option that puts the server on a PostgreSQL database. Servers on the
// same one form a cluster.
func On(url string) func(*node.Config) {
	return func(config *node.Config) { config.Database = url }
}

// Env returns the option that sets the server's environment variables.
func Env(variables map[string]string) func(*node.Config) {
	return func(config *node.Config) { config.Getenv = func(name string) string { return variables[name] } }
}

func (s *Server) start(t testing.TB, config node.Config) {
	t.Helper()
	n, err := node.Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	s.Node = n
}

func (s *Server) close() {
	s.HTTP.CloseIdleConnections()
	if err := s.Node.Close(); err != nil {
		s.T.Error(err)
	}
}

// Restart shuts the server down, and starts another on the same port and data.
func (s *Server) Restart() {
	s.T.Helper()
	config := s.Node.Config
	config.Addr = s.Node.ListenAddr()
	s.close()
	s.start(s.T, config)
}
