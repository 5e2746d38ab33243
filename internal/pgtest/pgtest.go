// Package pgtest runs PostgreSQL instances for tests and benchmarks. Each is new,
// listens on loopback, and goes away with the process that started it.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Instance is a PostgreSQL server.
type Instance struct {
	bin, dir  string
	addr      string
	password  string
	owner     *syscall.Credential // nil unless this process is root, which PostgreSQL refuses to be
	databases atomic.Int64

	janitor *exec.Cmd
	alive   io.Closer
}

// Start returns a running instance. Settings are lines for postgresql.conf.
func Start(settings ...string) (_ *Instance, err error) {
	pg := &Instance{password: rand.Text()}
	if pg.bin, err = findPrograms(); err != nil {
		return nil, err
	}
	if pg.dir, pg.owner, err = makeFolder(); err != nil {
		return nil, err
	}
	if err := pg.hireJanitor(); err != nil {
		return nil, err
	}
	if err = pg.create(settings); err == nil {
		err = pg.Resume()
	}
	if err != nil {
		return nil, errors.Join(err, pg.Close())
	}
	return pg, nil
}

// hireJanitor starts a shell that clears up once its input closes, which also
// happens if this process is killed.
func (pg *Instance) hireJanitor() (err error) {
	pg.janitor = pg.command("/bin/sh", "-c", `read _; "$0/pg_ctl" stop -D data -m immediate; rm -rf "$1"`, pg.bin, pg.dir)
	if pg.alive, err = pg.janitor.StdinPipe(); err != nil {
		return err
	}
	return pg.janitor.Start()
}

func (pg *Instance) create(settings []string) error {
	if err := os.WriteFile(filepath.Join(pg.dir, "password"), []byte(pg.password), 0o644); err != nil {
		return err
	}
	if err := pg.run("initdb", "-D", "data", "-U", "stepwell", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer free.Close()
	pg.addr = free.Addr().String()
	text := fmt.Sprintf("listen_addresses = '127.0.0.1'\nport = %d\nunix_socket_directories = ''\nmax_connections = 300\n%s\n",
		free.Addr().(*net.TCPAddr).Port, strings.Join(settings, "\n"))
	return os.WriteFile(filepath.Join(pg.dir, "data", "postgresql.auto.conf"), []byte(text), 0o600)
}

// Crash stops the server with no checkpoint, so that it must recover from its log.
func (pg *Instance) Crash() error { return pg.run("pg_ctl", "stop", "-D", "data", "-m", "immediate") }

// Resume starts the server again at the same address, and returns once it answers.
func (pg *Instance) Resume() error { return pg.run("pg_ctl", "start", "-D", "data", "-l", "log") }

// Close stops the server and deletes its data.
func (pg *Instance) Close() error { return errors.Join(pg.alive.Close(), pg.janitor.Wait()) }

// NewDatabase creates a database and returns its URL. It is empty, or a copy of the
// one at the URL like, to which nobody may be connected.
func (pg *Instance) NewDatabase(ctx context.Context, like string) (string, error) {
	conn, err := pgx.Connect(ctx, pg.url("postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	name, template := fmt.Sprint("test", pg.databases.Add(1)), "template0"
	if like != "" {
		template, _, _ = strings.Cut(filepath.Base(like), "?")
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template)
	return pg.url(name), err
}

func (pg *Instance) url(database string) string {
	return fmt.Sprintf("postgres://stepwell:%s@%s/%s?sslmode=disable", pg.password, pg.addr, database)
}

func (pg *Instance) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = pg.dir, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: pg.owner, Setpgid: true} // Ctrl-C must not reach the janitor
	return cmd
}

func (pg *Instance) run(program string, args ...string) error {
	output, err := pg.command(filepath.Join(pg.bin, program), args...).CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(pg.dir, "log")) // there is none before the first start
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

// SecretKey is that of a server on PostgreSQL, unless its test sets another.
const SecretKey = "5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed5eed"
