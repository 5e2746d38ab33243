package manual

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// buildPatience is for a command that may compile the whole program.
const buildPatience = 15 * time.Minute

// shell prepares a script in a process group of its own, which ends with ctx.
func (r *reader) shell(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.dir, r.env, &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = apitest.Patience
	return cmd
}

// sh runs a shell block, which must succeed and print each of wants.
func (r *reader) sh(mark string, wants ...string) string {
	r.Helper()
	return r.run(r.take(mark), wants...)
}

// run is sh for any script, and returns its standard output. What it exports lasts, as in a terminal.
func (r *reader) run(script string, wants ...string) string {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), buildPatience)
	defer cancel()
	exported := filepath.Join(r.TempDir(), "env")
	var stdout, stderr bytes.Buffer
	cmd := r.shell(ctx, "-euo", "pipefail", "-c", script+"\n(exit $?); env -0 >\"$0\"", exported)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		r.Fatalf("%s\n%v\n%s%s", script, err, &stdout, &stderr)
	}
	env, err := os.ReadFile(exported)
	check(r, err)
	r.env = strings.Split(strings.TrimSuffix(string(env), "\x00"), "\x00")
	r.holds(stdout.String()+stderr.String(), wants...)
	return stdout.String()
}

// serve runs a script that ends in a server, and returns once that has printed ready.
func (r *reader) serve(script, ready string) (printed string, stop func()) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), buildPatience)
	output, exited := &server.Transcript{}, make(chan struct{})
	cmd := r.shell(ctx, "-euo", "pipefail", "-c", script)
	cmd.Stdout, cmd.Stderr = output, output
	stop = func() { cancel(); <-exited }
	check(r, cmd.Start())
	go func() { _ = cmd.Wait(); close(exited) }()
	r.Cleanup(stop)
	for !strings.Contains(output.String(), ready) {
		select {
		case <-exited:
			r.Fatalf("%s\nended before it printed %q:\n%s", script, ready, output)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return output.String(), stop
}

// listening is what "stepwell serve" prints when it is ready.
const listening = "is listening on"

// admin makes a token as the manual does, and returns a client that has it.
func (r *reader) admin() apitest.Client {
	r.Helper()
	return apitest.NewClient(r, r.url(), strings.TrimSpace(r.run("stepwell token create --role admin")))
}
