package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// maxInstances is how many calls of one module run at once; others wait.
	maxInstances   = 4
	compileWorkers = 4
)

// moduleCache holds each tool's module, compiled when it is uploaded or first
// used. Every module has a runtime of its own, which the garbage collector
// frees once the module is replaced and its last call has ended.
type moduleCache struct {
	db *store.Store

	mu      sync.Mutex
	modules map[string]*module
}

type module struct {
	digest string
	slots  chan struct{}

	mu       sync.Mutex // held while compiling
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

func newModuleCache(db *store.Store) *moduleCache {
	return &moduleCache{db: db, modules: map[string]*module{}}
}

// admit compiles an uploaded module and returns its digest, or what is wrong with it.
func (c *moduleCache) admit(ctx context.Context, name string, binary []byte) (string, error) {
	sum := sha256.Sum256(binary)
	digest := hex.EncodeToString(sum[:])
	_, err := c.get(ctx, name, digest, func() ([]byte, error) { return binary, nil })
	return digest, err
}

// stored returns the compiled module of a registered tool.
func (c *moduleCache) stored(ctx context.Context, src *source) (*module, error) {
	return c.get(ctx, src.name, src.ModuleSHA256, func() ([]byte, error) {
		binary, err := c.read(ctx, src.name)
		if sum := sha256.Sum256(binary); err == nil && hex.EncodeToString(sum[:]) != src.ModuleSHA256 {
			err = errors.New("it was replaced just now")
		}
		return binary, err
	})
}

func (c *moduleCache) read(ctx context.Context, name string) (binary []byte, err error) {
	err = c.db.Read(ctx).QueryRow("SELECT module FROM tool_modules WHERE tool = $1", name).Scan(&binary)
	return binary, err
}

func (c *moduleCache) get(ctx context.Context, name, digest string, load func() ([]byte, error)) (*module, error) {
	c.mu.Lock()
	m := c.modules[name]
	if m == nil || m.digest != digest {
		m = &module{digest: digest, slots: make(chan struct{}, maxInstances)}
		c.modules[name] = m
	}
	c.mu.Unlock()

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.compiled != nil {
		return m, nil
	}
	binary, err := load()
	if err != nil {
		return nil, err
	}
	return m, m.compile(context.WithoutCancel(ctx), binary)
}

func (c *moduleCache) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.modules, name)
}

func (m *module) compile(ctx context.Context, binary []byte) error {
	if err := checkShape(binary); err != nil {
		return err
	}
	// Reference types would bring table.grow, which allocates outside the memory limit.
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCloseOnContextDone(true).WithDebugInfoEnabled(false).
		WithCoreFeatures(api.CoreFeaturesV2.SetEnabled(api.CoreFeatureReferenceTypes, false)))
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, runtime); err != nil {
		return err
	}
	compiled, err := runtime.CompileModule(experimental.WithCompilationWorkers(ctx, compileWorkers), binary)
	if err != nil {
		return fmt.Errorf("is not a WebAssembly module for WASI preview 1: %w", err)
	}
	for _, function := range compiled.ImportedFunctions() {
		if from, name, _ := function.Import(); from != wasi_snapshot_preview1.ModuleName {
			return fmt.Errorf("imports %s.%s, and only WASI preview 1 is provided; in Go, build with GOOS=wasip1 GOARCH=wasm", from, name)
		}
	}
	if compiled.ExportedFunctions()["_start"] == nil {
		return errors.New("exports no _start; build it as a command, not as a library")
	}
	m.runtime, m.compiled = runtime, compiled
	return nil
}
