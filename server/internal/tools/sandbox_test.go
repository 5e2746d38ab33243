package tools_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/tools"
)

func module(t *testing.T, source string) tools.ToolChange {
	path := filepath.Join(t.TempDir(), "tool.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, source)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	binary, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return tools.ToolChange{Spec: tools.Spec{Type: tools.TypeWASI}, Module: binary}
}

func TestTheExampleModuleWorksAfterARestart(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	b.put("split", module(t, "../../../examples/wasi-tool"))
	b.gives("split", `{"cents":100,"weights":[1,1,1]}`, `{"shares":[34,33,33]}`)
	b = openBench(t, b.db, nil)
	b.gives("split", `{"cents":1001,"weights":[1,0,3]}`, `{"shares":[250,0,751]}`)
	b.fails("split", `{"cents":5,"weights":[0]}`, failure{tools.CodeFailed, "status 1: at least one weight", false})
}

func TestAnUnrulyModuleIsStopped(t *testing.T) {
	t.Parallel()
	b := newBench(t, nil)
	change := module(t, "./testdata/unruly")
	change.MemoryMB = 32
	b.put("unruly", change)
	for does, want := range map[string]failure{
		"allocate": {tools.CodeLimit, "asked for more than its 32 MB of memory", false},
		"flood":    {tools.CodeLimit, "wrote more than 1 MiB of output", false},
		"read":     {tools.CodeLimit, `tried to open "/notes.txt", and a WASI tool has no files`, false},
		"write":    {tools.CodeLimit, `tried to open "/made.txt"`, false},
		"fail":     {tools.CodeFailed, "exited with status 3: no such order", false},
	} {
		b.fails("unruly", `{"do":"`+does+`"}`, want)
	}
	b.gives("unruly", `{"do":"environment"}`, "null")

	change.Module, change.Timeout = nil, "2s"
	b.put("unruly", change)
	var stuck sync.WaitGroup
	for _, does := range []string{"loop", "sleep"} {
		stuck.Go(func() {
			b.fails("unruly", `{"do":"`+does+`"}`, failure{tools.CodeLimit, "longer than its timeout of 2s", false})
		})
	}
	for range 10 {
		runtime.GC() // waits for every thread, so a loop that could not be preempted would hang it
		b.gives("unruly", `{"n":1}`, `{"n":1}`)
	}
	stuck.Wait()

	change.MemoryMB = 1
	b.put("unruly", change)
	b.fails("unruly", `{}`, failure{tools.CodeLimit, "more than its 1 MB", false})
}

func TestWhatIsNotAWASICommandIsRefusedAtUpload(t *testing.T) {
	b := newBench(t, nil)
	const empty = "\x00asm\x01\x00\x00\x00"
	for binary, says := range map[string]string{
		"#!/bin/sh": "is not a WebAssembly module",
		empty:       "exports no _start",
		empty + "\x01\x04\x01\x60\x00\x00" + "\x02\x09\x01\x03env\x01f\x00\x00": "imports env.f",
		// A command whose table starts with 100 million entries.
		empty + "\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00" + "\x04\x07\x01\x70\x00\x80\xc2\xd7\x2f" +
			"\x07\x0a\x01\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b": "a table of 100000000 functions",
		// One function, which grows a table.
		empty + "\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x04\x04\x01\x70\x00\x00" + "\x0a\x0c\x01\x0a\x00\xd0\x70\x41\x01\xfc\x0f\x00\x1a\x0b": "reference-types",
	} {
		_, err := b.Put(t.Context(), "bad", tools.ToolChange{Spec: tools.Spec{Type: tools.TypeWASI}, Module: []byte(binary)})
		if err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gave %v", binary, err)
		}
	}
	b.fails("bad", `{}`, failure{tools.CodeNotFound, "there is no tool", false})
}
