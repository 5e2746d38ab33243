package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// ToolEntry is a registered tool as the API shows it.
type ToolEntry struct {
	registry.Meta
	Spec
	SecretHeaderNames []string `json:"secretHeaderNames,omitempty"`
	ModuleSHA256      string   `json:"moduleSha256,omitempty"`
}

func entryOf(e registry.Entry[stored]) ToolEntry {
	return ToolEntry{e.Meta(), e.Spec.Spec, e.Spec.SecretHeaderNames, e.Spec.ModuleSHA256}
}

func (src *source) fileEntry() ToolEntry {
	return ToolEntry{Meta: registry.Meta{Name: src.name, Source: registry.FromFile}, Spec: src.Spec}
}

// Get returns one registered tool.
func (s *Service) Get(ctx context.Context, name string) (ToolEntry, error) {
	if src := s.local[name]; src != nil {
		return src.fileEntry(), nil
	}
	entry, err := s.stored.Get(s.db.Read(ctx), name)
	return entryOf(entry), err
}

// List returns up to limit tools whose names follow after, in order of name.
func (s *Service) List(ctx context.Context, after string, limit int) ([]ToolEntry, error) {
	entries, err := s.stored.List(ctx, after, limit)
	list := []ToolEntry{}
	for _, entry := range entries {
		if s.local[entry.Name] == nil {
			list = append(list, entryOf(entry))
		}
	}
	for name, src := range s.local {
		if name > after {
			list = append(list, src.fileEntry())
		}
	}
	slices.SortFunc(list, func(a, b ToolEntry) int { return strings.Compare(a.Name, b.Name) })
	return list[:min(limit, len(list))], err
}

// Prepare does the slow part of Put, and changes nothing: it checks the change and
// compiles its module, whose digest it returns. A Put that follows does not compile again.
func (s *Service) Prepare(ctx context.Context, name string, change ToolChange) (digest string, err error) {
	if err := cmp.Or(s.checkMutable(name), change.Check(name)); err != nil || change.Module == nil {
		return "", err
	}
	if digest, err = s.modules.admit(ctx, name, change.Module); err != nil {
		return "", invalid(name, "module", err.Error())
	}
	return digest, nil
}

// Put creates or replaces a tool. A module is compiled first, so a bad one changes nothing.
func (s *Service) Put(ctx context.Context, name string, change ToolChange) (tool ToolEntry, err error) {
	spec := stored{Spec: change.Spec, SecretHeaderNames: slices.Sorted(maps.Keys(change.SecretHeaders))}
	if spec.ModuleSHA256, err = s.Prepare(ctx, name, change); err != nil {
		return tool, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		old, err := s.stored.Get(tx, name)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		secret, err := change.inherit(name, &spec, old)
		if err != nil {
			return err
		}
		entry, err := s.stored.Put(ctx, tx, name, spec, secret)
		tool = entryOf(entry)
		return cmp.Or(err, saveModule(tx, name, change))
	})
	return tool, err
}

// inherit fills in what the change leaves out, and returns the secret to store, or nil to keep it.
func (c ToolChange) inherit(name string, spec *stored, old registry.Entry[stored]) (*string, error) {
	if c.Type == TypeWASI {
		if spec.ModuleSHA256 = cmp.Or(spec.ModuleSHA256, old.Spec.ModuleSHA256); spec.ModuleSHA256 == "" {
			return nil, invalid(name, "module", "is required: a WASI command, in base64")
		}
		return new(""), nil
	}
	if c.SecretHeaders == nil && old.HasSecret() {
		if !registry.SameOrigin(old.Spec.URL, c.URL) {
			return nil, invalid(name, "secretHeaders", "the stored ones are not sent to another host; give them again, or {} for none")
		}
		spec.SecretHeaderNames = old.Spec.SecretHeaderNames
		return nil, nil
	}
	if len(c.SecretHeaders) == 0 {
		return new(""), nil
	}
	trimmed := map[string]string{}
	for header, value := range c.SecretHeaders {
		trimmed[header] = strings.TrimSpace(value)
	}
	secret, err := json.Marshal(trimmed)
	return new(string(secret)), err
}

func saveModule(tx *store.Tx, name string, change ToolChange) (err error) {
	if change.Module != nil {
		_, err = tx.Exec(`INSERT INTO tool_modules (tool, module) VALUES ($1, $2)
			ON CONFLICT (tool) DO UPDATE SET module = excluded.module`, name, change.Module)
	} else if change.Type != TypeWASI {
		_, err = tx.Exec("DELETE FROM tool_modules WHERE tool = $1", name)
	}
	return err
}

// ToolModule is the module of a WASI tool.
type ToolModule struct {
	Module []byte `json:"module"`
}

// Module returns what was uploaded for a WASI tool.
func (s *Service) Module(ctx context.Context, name string) (ToolModule, error) {
	binary, err := s.modules.read(ctx, name)
	if errors.Is(err, store.ErrNoRows) {
		err = fault.New(fault.NotFound, "there is no WASI tool %q", name)
	}
	return ToolModule{binary}, err
}

// Delete removes a tool with its secrets and its module.
func (s *Service) Delete(ctx context.Context, name string) error {
	if err := s.checkMutable(name); err != nil {
		return err
	}
	if err := s.stored.Delete(ctx, name); err != nil {
		return err
	}
	s.modules.forget(name)
	s.servers.forget(name)
	return nil
}

func (s *Service) checkMutable(name string) error {
	if s.local[name] != nil {
		return fault.New(fault.Conflict, "tool %q comes from the server's --mcp-config file; change it there, or use another name", name)
	}
	return nil
}

func checkName(name string) error {
	if name == "page" || name == "ask" {
		return fault.New(fault.Invalid, "%q is the name of a built-in tool; use another", name)
	}
	return registry.CheckName("tool", name)
}

func invalid(name, path, message string) error {
	return fault.Fields{{Path: path, Message: message}}.Err("tool %q is not valid", name)
}

// ToolOffer is what agents would be given for a registered tool.
type ToolOffer struct {
	OK    bool   `json:"ok"`
	Tools []Tool `json:"tools"`
	Error string `json:"error,omitempty" doc:"Why an MCP server cannot be used."`
}

// Offer resolves a registered tool without calling it.
func (s *Service) Offer(ctx context.Context, name string) (ToolOffer, error) {
	if _, err := s.Get(ctx, name); err != nil {
		return ToolOffer{}, err
	}
	found, err := s.Resolve(ctx, name)
	if fault.Is(err, CodeUnavailable) {
		return ToolOffer{Tools: []Tool{}, Error: err.Error()}, nil
	}
	return ToolOffer{OK: true, Tools: append([]Tool{}, found...)}, err
}
