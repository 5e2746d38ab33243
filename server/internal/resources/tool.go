package resources

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

type toolSpec struct {
	header
	tools.Spec
	SecretHeaders map[string]string `json:"secretHeaders,omitzero" maxProperties:"50"`
	ModuleFile    string            `json:"moduleFile,omitempty"`

	module []byte
}

func (t *toolSpec) uses() []flows.Use { return nil }

func (t *toolSpec) change() tools.ToolChange {
	return tools.ToolChange{Spec: t.Spec, SecretHeaders: t.SecretHeaders, Module: t.module}
}

func (t *toolSpec) finish(open opener) (err error) {
	if t.ModuleFile == "" {
		return t.change().Check(t.Name)
	} else if t.Type != tools.TypeWASI {
		return problemAt("moduleFile", "does not apply to a tool of type %s; remove it", t.Type)
	}
	switch t.module, err = open(t.ModuleFile, tools.MaxModuleBytes); {
	case err != nil:
		return problemAt("moduleFile", "%q cannot be read: %s", t.ModuleFile, cause(err))
	case !bytes.HasPrefix(t.module, []byte("\x00asm")):
		return problemAt("moduleFile", "%q is not a WebAssembly module", t.ModuleFile)
	}
	return t.change().Check(t.Name)
}

// plan always sends the secret headers that the document has, since the stored ones cannot be read.
func (t *toolSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored tools.ToolEntry
	exists, err := p.server.find(ctx, r.path, &stored)
	if err != nil {
		return nil, err
	}
	if t.Type == tools.TypeWASI && t.module == nil && stored.ModuleSHA256 == "" {
		return nil, problemAt("moduleFile", "is required, because the server has no module for this tool; give the path of its .wasm file")
	}
	change, sum := t.change(), sha256.Sum256(t.module)
	if hex.EncodeToString(sum[:]) == stored.ModuleSHA256 {
		change.Module = nil
	}
	same := equal(stored.Spec, t.Spec) && change.Module == nil && t.SecretHeaders == nil
	// An empty secretHeaders, which removes the stored ones, must not be omitted.
	steps := p.put(r, exists, same, struct {
		tools.ToolChange
		SecretHeaders map[string]string `json:"secretHeaders,omitzero"`
	}{change, t.SecretHeaders})
	return steps, checkSource(steps, stored.Meta)
}

func exportTools(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(t tools.ToolEntry) string { return nameFromAPI(t.Meta) }, func(h header, t tools.ToolEntry) (spec, error) {
		if t.SecretHeaderNames != nil {
			e.note(h, "its secretHeaders are left out: %s", strings.Join(t.SecretHeaderNames, ", "))
		}
		tool := &toolSpec{header: h, Spec: t.Spec}
		if t.ModuleSHA256 == "" {
			return tool, nil
		} else if !e.withModules {
			e.note(h, "its module is left out; for another server, export with --dir, or add moduleFile (SHA-256 %s)", t.ModuleSHA256)
			return tool, nil
		}
		var stored tools.ToolModule
		if err := e.server(ctx, http.MethodGet, k.route+"/"+t.Name+"/module", nil, &stored); err != nil {
			return nil, fmt.Errorf("read the module of tool %s: %w", t.Name, err)
		}
		tool.ModuleFile, tool.module = h.fileName(".wasm"), stored.Module
		return tool, nil
	})
}
