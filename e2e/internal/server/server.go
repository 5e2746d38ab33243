// Package server runs the real stepwell binary for tests.
package server

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
)

var buildDir string

var build = sync.OnceValues(func() (path string, err error) {
	if buildDir, err = os.MkdirTemp("", "stepwell-e2e-"); err != nil {
		return "", err
	}
	path = filepath.Join(buildDir, "stepwell")
	out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/stepwell-run/stepwell/server/cmd/stepwell").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build the server: %w\n%s", err, out)
	}
	return path, nil
})

// Binary returns the path of the program, which is built once for all tests.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Cleanup removes the built program. TestMain calls it after the tests.
func Cleanup() {
	if buildDir != "" {
		_ = os.RemoveAll(buildDir)
	}
}

// Server is a "stepwell serve" process, with a client that is its admin.
type Server struct {
	apitest.Client
	Location
	// SignInURL is the one-time link that the process printed, if it printed one.
	SignInURL string
	// Under is a program, with its arguments, that runs each later command, such as prlimit.
	Under []string

	addr    string
	env     []string
	args    []string
	process *exec.Cmd
	exited  chan struct{}
	output  *Transcript
}

// Start serves a new database on a free port until the test ends. Args are
// further flags, such as "--demo".
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	return StartWithEnv(t, nil, args...)
}

// StartWithEnv is Start with environment variables, each as NAME=value. The
// process inherits no others, so a developer's own keys never reach it.
func StartWithEnv(t testing.TB, env []string, args ...string) *Server {
	t.Helper()
	location := Location{Data: t.TempDir()}
	if pgtest.Selected() {
		location.Database = pgtest.Database(t)
	}
	return StartAt(t, location, env, args...)
}

// Location is a data folder and, if it is to be used instead, a PostgreSQL URL.
type Location struct{ Data, Database string }

// StartAt is StartWithEnv on a database of the caller's choice.
func StartAt(t testing.TB, location Location, env []string, args ...string) *Server {
	t.Helper()
	env = append([]string{"STEPWELL_DATA=" + location.Data}, env...)
	if location.Database != "" {
		env = append([]string{"STEPWELL_DATABASE=" + location.Database, "STEPWELL_SECRET_KEY=" + pgtest.SecretKey}, env...)
	}
	s := &Server{Client: apitest.NewClient(t, "", ""), Location: location, addr: "127.0.0.1:0", env: env, args: args}
	t.Cleanup(func() {
		if s.Kill(); t.Failed() {
			t.Logf("the server printed:\n%s", s.Output())
		}
	})
	s.Restart()
	token, err := s.Command("token", "create", "--role", "admin").Output()
	if err != nil {
		t.Fatalf("create the admin token: %v", err)
	}
	s.Token = strings.TrimSpace(string(token))
	return s
}

// Command prepares a stepwell command that calls this server as its admin.
func (s *Server) Command(args ...string) *exec.Cmd {
	line := slices.Concat(s.Under, []string{Binary(s.T)}, args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Env = append(slices.Clone(s.env), "STEPWELL_URL="+s.URL, "STEPWELL_TOKEN="+s.Token)
	return cmd
}

var (
	listening = regexp.MustCompile(`is listening on (\S+)\n`)
	signIn    = regexp.MustCompile(`http\S+/signin/\S+`)
)

// Restart kills the process if it is running, and starts another on the same
// port and data. It returns once that one answers.
func (s *Server) Restart() {
	s.T.Helper()
	s.Kill()
	s.output = &Transcript{}
	process, exited := s.Command(append([]string{"serve", "--addr", s.addr}, s.args...)...), make(chan struct{})
	process.Stdout, process.Stderr = s.output, s.output
	if err := process.Start(); err != nil {
		s.T.Fatal(err)
	}
	s.process, s.exited = process, exited
	go func() { _ = process.Wait(); close(exited) }()
	apitest.Eventually(s.T, "the server listens", func() bool {
		select {
		case <-exited:
			s.T.Fatalf("the server exited: %s", s.Output())
		default:
		}
		return listening.MatchString(s.Output())
	})
	if s.URL == "" {
		s.addr = listening.FindStringSubmatch(s.Output())[1]
		s.URL = "http://" + s.addr
	}
	s.SignInURL = signIn.FindString(s.Output())
}

// Kill sends SIGKILL and waits for the process to end.
func (s *Server) Kill() { s.end(os.Kill) }

// Stop interrupts the process, waits for it to shut down, and returns its exit status.
func (s *Server) Stop() int {
	s.end(os.Interrupt)
	return s.process.ProcessState.ExitCode()
}

func (s *Server) end(signal os.Signal) {
	if s.process == nil {
		return
	}
	s.HTTP.CloseIdleConnections()
	if err := s.process.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		s.T.Error(err)
	}
	<-s.exited
}

// Signal sends the process a signal, such as SIGSTOP or SIGCONT.
func (s *Server) Signal(signal os.Signal) {
	if err := s.process.Process.Signal(signal); err != nil {
		s.T.Error(err)
	}
}

// PID returns the id of the current process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Output returns what the current process has printed and logged.
func (s *Server) Output() string {
	if s.output == nil {
		return ""
	}
	return s.output.String()
}

// Transcript is text that may be read while it is being written.
type Transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Transcript) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
