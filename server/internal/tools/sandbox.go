package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"
)

// run starts a fresh instance of a tool's module with arguments on its standard
// input, and returns its standard output. The instance has a clock and random
// numbers, and no files, network, environment or memory of earlier calls.
func (c *moduleCache) run(ctx context.Context, src *source, arguments []byte) (string, error) {
	m, err := c.stored(ctx, src)
	if err != nil {
		return "", src.fail(CodeUnavailable, "has a module that cannot be loaded", err.Error())
	}
	select {
	case m.slots <- struct{}{}:
		defer func() { <-m.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	box := &sandbox{src: src, stop: stop, memoryMB: cmp.Or(src.MemoryMB, defaultMemoryMB)}
	timer := time.AfterFunc(src.timeout(), func() { box.breach("ran for longer than its timeout of %s", src.timeout()) })
	defer timer.Stop()

	err = box.start(ctx, m, arguments)
	if cause := context.Cause(ctx); cause != nil {
		return "", cause
	}
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		return "", src.fail(CodeFailed, fmt.Sprintf("exited with status %d", exit.ExitCode()), box.stderr.String())
	}
	if err != nil {
		trap, _, _ := strings.Cut(err.Error(), "\n") // the rest is a stack trace
		return "", src.fail(CodeFailed, "crashed", trap+"\n"+box.stderr.String())
	}
	return strings.TrimSpace(box.stdout.String()), nil
}

// sandbox is the whole world of one instance: its memory, its output and its
// empty file system. The first breach of a limit stops the instance.
type sandbox struct {
	src      *source
	stop     context.CancelCauseFunc
	memoryMB int

	memory []byte
	stdout strings.Builder
	stderr head
}

func (s *sandbox) breach(format string, args ...any) {
	s.stop(s.src.fail(CodeLimit, "was stopped", "it "+fmt.Sprintf(format, args...)))
}

func (s *sandbox) start(ctx context.Context, m *module, arguments []byte) (err error) {
	defer func() { // wazero panics when a module's initial memory is refused
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	sleep := func(nanoseconds int64) {
		select {
		case <-time.After(time.Duration(nanoseconds)):
		case <-ctx.Done():
		}
	}
	config := wazero.NewModuleConfig().WithName("").WithArgs(s.src.name).
		WithStdin(bytes.NewReader(arguments)).WithStdout(s).WithStderr(&s.stderr).WithFS(s).
		WithSysWalltime().WithSysNanotime().WithNanosleep(sleep).WithRandSource(rand.Reader)
	instance, err := m.runtime.InstantiateModule(experimental.WithMemoryAllocator(ctx, s), m.compiled, config)
	if err == nil && instance != nil {
		err = instance.Close(ctx)
	}
	return err
}

// Write is the instance's standard output.
func (s *sandbox) Write(p []byte) (int, error) {
	if s.stdout.Len()+len(p) > maxResultBytes {
		s.breach("wrote more than %d MiB of output", maxResultBytes>>20)
		return 0, fs.ErrPermission
	}
	return s.stdout.Write(p)
}

// Open is the instance's file system, in which only the empty root exists.
func (s *sandbox) Open(name string) (fs.File, error) {
	if name == "." {
		return embed.FS{}.Open(name)
	}
	s.breach("tried to open %.200q, and a WASI tool has no files", "/"+name)
	return nil, fs.ErrPermission
}

// Allocate makes the sandbox the instance's memory.
func (s *sandbox) Allocate(_, _ uint64) experimental.LinearMemory { return s }

// Reallocate grows the instance's memory, doubling its capacity up to the limit.
func (s *sandbox) Reallocate(size uint64) []byte {
	limit := uint64(s.memoryMB) << 20
	if size > limit {
		s.breach("asked for more than its %d MB of memory", s.memoryMB)
		return nil
	}
	if size > uint64(cap(s.memory)) {
		s.memory = append(make([]byte, 0, min(2*size, limit)), s.memory...)
	}
	s.memory = s.memory[:size]
	return s.memory
}

// Free leaves the memory to the garbage collector.
func (s *sandbox) Free() {}
