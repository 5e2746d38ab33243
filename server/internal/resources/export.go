package resources

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/api"
)

type exporter struct {
	server    Server
	selectors map[string]bool // each as key gives it, with no name for a whole kind; true once it has matched
	// withModules is for an export that has files to put them in.
	withModules bool
	documents   []exported
	notes       []string
}

type exported struct {
	header
	spec spec
}

// Export returns a server's resources as YAML that Read accepts, with notes on
// what a file cannot hold. Each selector is KIND or KIND/NAME; none means all.
func Export(ctx context.Context, server Server, selectors []string) (text []byte, notes []string, err error) {
	e := &exporter{server: server}
	if err := e.gather(ctx, selectors); err != nil {
		return nil, nil, err
	}
	text, err = e.format(e.documents)
	return text, e.notes, err
}

// ExportFiles is Export with a file for each resource, and one for each WASI module, by name.
func ExportFiles(ctx context.Context, server Server, selectors []string) (files map[string][]byte, notes []string, err error) {
	e := &exporter{server: server, withModules: true}
	if err := e.gather(ctx, selectors); err != nil {
		return nil, nil, err
	}
	files, byFile := map[string][]byte{}, map[string][]exported{}
	for _, d := range e.documents {
		name := d.fileName(".yaml") // the versions of a flow share one, which keeps their order
		byFile[name] = append(byFile[name], d)
		if tool, ok := d.spec.(*toolSpec); ok && tool.module != nil {
			files[tool.ModuleFile] = tool.module
		}
	}
	for _, name := range page.SortedKeys(byFile) {
		if files[name], err = e.format(byFile[name]); err != nil {
			return nil, nil, err
		}
	}
	return files, e.notes, nil
}

func (h header) fileName(extension string) string {
	return strings.ToLower(h.Kind) + "-" + h.Name + extension
}

func (e *exporter) gather(ctx context.Context, selectors []string) error {
	e.selectors = map[string]bool{}
	for _, selector := range selectors {
		named, name, _ := strings.Cut(selector, "/")
		if !slices.ContainsFunc(kinds, func(k kind) bool { return strings.EqualFold(k.name, named) }) {
			return fmt.Errorf("%q is not a kind; the kinds are %s%s", named, strings.Join(kindNames(), ", "), page.Suggest(named, kindNames()))
		}
		e.selectors[key(named, name)] = false
	}
	for _, k := range kinds {
		if err := k.export(ctx, e, k); err != nil {
			return err
		}
	}
	for _, selector := range page.SortedKeys(e.selectors) {
		if !e.selectors[selector] && !strings.HasSuffix(selector, " ") {
			return fmt.Errorf("there is no %s to export", selector)
		}
	}
	return e.addPinnedVersions(ctx)
}

func (e *exporter) format(documents []exported) ([]byte, error) {
	texts := make([][]byte, len(documents))
	for i, d := range documents {
		var err error
		if texts[i], err = file.Format(d.spec); err != nil {
			return nil, fmt.Errorf("write %s: %w", key(d.Kind, d.Name), err)
		}
		for _, use := range d.spec.uses() {
			if use.Target.Generation > 1 {
				e.note(d.header, "%s pins generation %d of agent %s, and another server counts generations anew", use.Path, use.Target.Generation, use.Target.ID)
			}
		}
	}
	text := bytes.Join(texts, []byte("---\n"))
	if !file.Fits(text) {
		e.notes = append(e.notes, "this is more than one file may hold; split it at a --- line before you apply it")
	}
	return text, nil
}

func (e *exporter) selects(h header) bool {
	selected := len(e.selectors) == 0
	for _, selector := range []string{key(h.Kind, ""), key(h.Kind, h.Name)} {
		if _, given := e.selectors[selector]; given {
			e.selectors[selector], selected = true, true
		}
	}
	return selected
}

func (e *exporter) note(h header, format string, args ...any) {
	e.notes = append(e.notes, key(h.Kind, h.Name)+": "+fmt.Sprintf(format, args...))
}

// exportAll adds a document for each selected record of a kind. name is empty for a record to leave out.
func exportAll[T any](ctx context.Context, e *exporter, k kind, name func(T) string, document func(header, T) (spec, error)) error {
	records, err := api.ListAll[T](ctx, e.server, k.route+"?limit=200")
	for _, record := range records {
		if h := (header{k.name, name(record)}); h.Name != "" && e.selects(h) {
			s, err := document(h, record)
			if err != nil {
				return err
			}
			e.documents = append(e.documents, exported{h, s})
		}
	}
	return err
}

// addPinnedVersions puts the older versions that documents refer to before their flows.
func (e *exporter) addPinnedVersions(ctx context.Context) error {
	have, older := map[flows.FlowRef]bool{}, map[string][]exported{}
	for _, d := range e.documents {
		if f, ok := d.spec.(*flowSpec); ok {
			have[flows.FlowRef{FlowID: f.Name}], have[flows.FlowRef{FlowID: f.Name, Version: f.Version}] = true, true
		}
	}
	for queue := slices.Clone(e.documents); len(queue) > 0; queue = queue[1:] {
		for _, use := range queue[0].spec.uses() {
			if ref := use.Target.FlowRef(); ref.Version != "" && !have[ref] && have[flows.FlowRef{FlowID: ref.FlowID}] {
				f, err := e.server.version(ctx, ref)
				if err != nil {
					return err
				}
				if have[ref] = true; f != nil {
					d := exported{header{f.Kind, f.Name}, f}
					older[key(d.Kind, d.Name)], queue = append(older[key(d.Kind, d.Name)], d), append(queue, d)
				}
			}
		}
	}
	var all []exported
	for _, d := range e.documents {
		all = append(append(all, older[key(d.Kind, d.Name)]...), d)
	}
	e.documents = all
	return nil
}
