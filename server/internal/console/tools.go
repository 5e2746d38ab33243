package console

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/templates"
)

var toolKind = templates.ResourceKind{
	Section: "Tools", Noun: "tool", Path: "/tools", Role: string(auth.Admin),
	Lead:    "What agents and workflows can call, besides pages and other flows.",
	Advice:  "Register an HTTP endpoint or an MCP server, or upload a WASI module.",
	Variant: "type",
	Variants: []templates.Option{
		{Value: tools.TypeHTTP, Label: "HTTP endpoint"}, {Value: tools.TypeMCP, Label: "MCP server"}, {Value: tools.TypeWASI, Label: "WASI module"},
	},
}

var (
	remoteTools  = []string{tools.TypeHTTP, tools.TypeMCP}
	toolSettings = settings{
		{Field: templates.Field{Name: "description", Label: "Description", Control: templates.Prose, Hint: "What it does, for the model."}, as: asProse},
		{Field: templates.Field{Name: "url", Label: "URL", Required: true, Hint: "The path may hold {argument} slots."}, only: []string{tools.TypeHTTP}},
		{Field: templates.Field{Name: "url", Label: "URL", Required: true}, only: []string{tools.TypeMCP}},
		{Field: templates.Field{Name: "method", Label: "Method", Options: orDefault("POST, the default", "GET", "POST", "PUT", "PATCH", "DELETE")}, only: []string{tools.TypeHTTP}},
		{Field: templates.Field{
			Name: "module", Label: "Module", Control: templates.File,
			Hint: fmt.Sprintf("A WASI command of up to %d MiB that reads and writes JSON. Choose none to keep a stored one.", tools.MaxModuleBytes>>20),
		}, only: []string{tools.TypeWASI}, as: asExtra, writeOnly: true},
		{Field: templates.Field{Name: "inputSchema", Label: "Input schema", Control: templates.Code, Hint: "A JSON Schema of the arguments."}, only: []string{tools.TypeHTTP, tools.TypeWASI}, as: asJSON},
		{Field: templates.Field{Name: "headers", Label: "Headers", Control: templates.Code, Hint: "Name: value, one on each line. Everyone can read these."}, only: remoteTools, as: asHeaders},
		{Field: templates.Field{
			Name: "secretHeaders", Label: "Secret headers", Control: templates.Code,
			Hint: "Such as Authorization: Bearer KEY. They are stored encrypted and never shown. Leave this empty to keep stored ones.",
		}, only: remoteTools, as: asHeaders, writeOnly: true},
		{Field: templates.Field{Name: "removeSecrets", Label: "Remove the stored secret headers", Control: templates.Checkbox}, only: []string{hasSecret}, as: asExtra},
		{Field: templates.Field{Name: "approval", Label: "Calls that wait for a person", Options: []templates.Option{
			{Label: "The default: those of agents, or none for GET and WASI"}, {Value: "never", Label: "None"}, {Value: "agents", Label: "Those of agents"}, {Value: "always", Label: "All"},
		}}},
		{Field: templates.Field{Name: "idempotent", Label: "Idempotent", Control: templates.Checkbox, Hint: "A call may be repeated when its outcome is unknown."}, only: remoteTools, as: asLiteral},
		{Field: templates.Field{
			Name: "tools", Label: "Exceptions", Control: templates.Code, Hint: `For single tools, as JSON: {"search": {"approval": "never", "idempotent": true}}.`,
		}, only: []string{tools.TypeMCP}, as: asJSON},
		{Field: templates.Field{Name: "timeout", Label: "Timeout", Placeholder: "30s"}},
		{Field: templates.Field{Name: "memoryMB", Label: "Memory, in MB", Control: templates.Number, Placeholder: "128"}, only: []string{tools.TypeWASI}, as: asLiteral},
	}
)

func orDefault(label string, values ...string) []templates.Option {
	return append([]templates.Option{{Label: label}}, templates.Options(values...)...)
}

func (c *Console) toolList(r *http.Request) (templ.Component, error) {
	found, err := c.Tools.List(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, toolKind, found, []string{"Type", "Address"}, func(t tools.ToolEntry) templates.ResourceRow {
		return templates.ResourceRow{Name: t.Name, Tag: sourceTags[t.Source], About: t.Description, Changed: t.UpdatedAt, Cells: []string{t.Type, t.URL}}
	}), err
}

func (c *Console) toolPage(r *http.Request) (page templates.Resource, all settings, err error) {
	page = resourceAt(r, toolKind)
	var stored tools.ToolEntry
	if page.Name != "" {
		stored, err = c.Tools.Get(r.Context(), page.Name)
		page.Facts = []templates.ResourceFact{{Name: "Secrets", Text: strings.Join(stored.SecretHeaderNames, ", ")}, {Name: "SHA-256", Text: stored.ModuleSHA256}}
		page.Actions = []templates.ResourceAction{{Label: "Show what it offers", Path: "/offer", Role: string(auth.Editor)}}
	}
	page.Tag, page.Changed, page.ChangedBy = sourceTags[stored.Source], stored.UpdatedAt, stored.UpdatedBy
	if page.Fixed = stored.Source == registry.FromFile; page.Fixed {
		page.Remark = "This tool comes from the server's --mcp-config file. Change it there."
	}
	page.Chosen = toolKind.Choose(cmp.Or(filter(r, "type"), stored.Type))
	all = toolSettings.of(page.Chosen, len(stored.SecretHeaderNames) > 0).named(r)
	page.Fields = all.fields(stored)
	return page, all, err
}

func (c *Console) tool(r *http.Request) (templ.Component, error) {
	page, all, err := c.toolPage(r)
	if err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	var change tools.ToolChange
	name, err := nameToSave(r, page, func(name string) (tools.ToolEntry, error) { return c.Tools.Get(r.Context(), name) })
	if err = together(err, append(all, variantSetting(toolKind)).decode(r, &change)); err == nil {
		change.Module, err = upload(r, "module")
	}
	if change.SecretHeaders == nil && filter(r, "removeSecrets") != "" {
		change.SecretHeaders = map[string]string{}
	}
	if err == nil {
		_, err = c.Tools.Put(r.Context(), name, change)
	}
	return c.saved(r, err, name, all, page)
}

// upload returns a posted file, or nil if none was chosen.
func upload(r *http.Request, field string) ([]byte, error) {
	file, _, err := r.FormFile(field)
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func (c *Console) toolOffer(r *http.Request) (templ.Component, error) {
	page, _, err := c.toolPage(r)
	if err != nil {
		return nil, err
	}
	offer, err := c.Tools.Offer(r.Context(), page.Name)
	page.Result = &templates.ResourceResult{Title: "It cannot be used", Lines: []string{offer.Error}}
	if offer.OK {
		page.Result = &templates.ResourceResult{OK: true, Title: "Agents are offered", Lines: viewsOf(offer.Tools, func(t tools.Tool) string {
			return fmt.Sprintf("%s (approval: %s, idempotent: %t) %s", t.Name, t.Approval, t.Idempotent, t.Description)
		})}
	}
	return templates.ResourcePage(page, templates.Form{}), err
}
