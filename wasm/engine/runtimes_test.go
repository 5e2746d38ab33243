package engine_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/stepwell-run/stepwell/static"
	"github.com/stepwell-run/stepwell/wasm/bridge"
	"github.com/stepwell-run/stepwell/wasm/engine"
)

// A handler is one engine: it takes a message and returns commands.
type handler func(bridge.Message) []byte

// scenario runs a test twice: on the engine as plain Go, and on the very bytes
// that browsers get.
func scenario(t *testing.T, test func(t *testing.T, b *browser)) {
	t.Run("native", func(t *testing.T) {
		test(t, newBrowser(t, func() handler { return engine.New().Handle }))
	})
	t.Run("wasm", func(t *testing.T) {
		test(t, newBrowser(t, func() handler { return instantiate(t) }))
	})
}

var wasmRuntime = wazero.NewRuntime(context.Background())

var shippedModule = sync.OnceValues(func() (wazero.CompiledModule, error) {
	names, _ := fs.Glob(static.Files, "runtime/stepwell/engine-*.wasm.br")
	if len(names) != 1 {
		return nil, fmt.Errorf("want one built module, found %v: run make generate", names)
	}
	compressed, _ := fs.ReadFile(static.Files, names[0])
	module, err := io.ReadAll(brotli.NewReader(bytes.NewReader(compressed)))
	if err != nil {
		return nil, err
	}
	wasi_snapshot_preview1.MustInstantiate(context.Background(), wasmRuntime)
	return wasmRuntime.CompileModule(context.Background(), module)
})

func instantiate(t *testing.T) handler {
	compiled, err := shippedModule()
	if err != nil {
		t.Fatal(err)
	}
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions("_initialize").
		WithRandSource(rand.Reader).WithSysNanotime().WithStderr(t.Output())
	module, err := wasmRuntime.InstantiateModule(t.Context(), compiled, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = module.Close(context.Background()) })
	export := func(name string) func(...uint64) uint32 {
		function := module.ExportedFunction(name)
		return func(args ...uint64) uint32 {
			results, err := function.Call(context.Background(), args...)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			return uint32(results[0])
		}
	}
	reserve, handle, output := export("reserve"), export("handle"), export("output")
	return func(m bridge.Message) []byte {
		lines := bytes.Join([][]byte{m.Changes, m.Body}, []byte("\n"))
		module.Memory().Write(reserve(uint64(len(lines))), lines)
		size := handle(uint64(len(lines)), api.EncodeF64(m.Now), map[bool]uint64{true: 1}[m.SameTurn], uint64(m.ReplyTo))
		commands, _ := module.Memory().Read(output(), size)
		return bytes.Clone(commands)
	}
}
