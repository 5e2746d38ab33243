// Package resources keeps what a server holds in files: it reads and checks
// them, applies them through the API, and exports them again.
package resources

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// A kind is one sort of resource.
type kind struct {
	name   string
	route  string // lists them; each is at route/NAME
	new    func() spec
	export func(context.Context, *exporter, kind) error
}

// kinds is in the order of applying, as far as references leave it open.
var kinds = []kind{
	{"App", "/api/apps", func() spec { return new(appSpec) }, exportApps},
	{"Model", "/api/models", func() spec { return new(modelSpec) }, exportModels},
	{"Tool", "/api/tools", func() spec { return new(toolSpec) }, exportTools},
	{"Agent", "/api/agents", func() spec { return new(agentSpec) }, exportAgents},
	{"Flow", "/api/flows", func() spec { return new(flowSpec) }, exportFlows},
	{"Entry", "/api/entries", func() spec { return new(entrySpec) }, exportEntries},
	{"Trigger", "/api/triggers", func() spec { return new(triggerSpec) }, exportTriggers},
	{"Webhook", "/api/webhooks", func() spec { return new(webhookSpec) }, exportWebhooks},
}

// A spec is a document of one kind, which flows.Decode fills.
type spec interface {
	// finish checks what the tags cannot say, and reads the files that the document names.
	finish(open opener) error
	uses() []flows.Use
	// plan compares the document with the server, and changes nothing.
	plan(ctx context.Context, p *planner, r *Resource) ([]step, error)
}

// opener reads a file that is named relative to a resource's own, up to one byte past limit.
type opener func(name string, limit int) ([]byte, error)

type header struct {
	Kind string `json:"kind"`
	Name string `json:"name" format:"name"`
}

// Resource is one checked document.
type Resource struct {
	Kind, Name string
	// Version is the one that a flow is published as, if its document says.
	Version string

	document file.Document
	spec     spec
	path     string // in the API
	rank     int    // of its kind
	// superseded marks a version of a flow that a later document follows.
	superseded bool
}

// String is like "flow refund". It is unique in a set that Read accepts.
func (r *Resource) String() string {
	if r.superseded {
		return key(r.Kind, r.Name+"@"+r.Version)
	}
	return key(r.Kind, r.Name)
}

func key(kind, name string) string { return strings.ToLower(kind) + " " + name }

// Routes gives the route that lists each kind, by the kind's name in lower case.
func Routes() map[string]string {
	routes := map[string]string{}
	for _, k := range kinds {
		routes[strings.ToLower(k.name)] = k.route
	}
	return routes
}

func kindNames() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return names
}

// decode returns a nil resource only if the document's kind is unknown.
func decode(document file.Document, open opener) (*Resource, file.Problems) {
	root, names := gjson.ParseBytes(document.JSON), kindNames()
	named := root.Get("kind").Str
	rank := slices.Index(names, named)
	if !root.IsObject() {
		return nil, document.Locate(flows.Problems{{Message: "is not a resource; start it with kind and name, as in \"kind: Flow\""}})
	} else if rank < 0 {
		return nil, document.Locate(flows.Problems{{Path: "kind", Message: "must be one of " + strings.Join(names, ", ") + page.Suggest(named, names)}})
	}
	r := &Resource{Kind: named, Name: root.Get("name").Str, Version: root.Get("version").Str, document: document, spec: kinds[rank].new(), rank: rank}
	r.path = kinds[rank].route + "/" + r.Name
	if problems := flows.Decode(document.JSON, r.spec); problems != nil {
		return r, document.Locate(problems)
	}
	return r, r.locate(r.spec.finish(open))
}

// locate puts an error's fields at their places in the document, or the whole error at its start.
func (r *Resource) locate(err error) file.Problems {
	if err == nil {
		return nil
	}
	problems, _ := errors.AsType[flows.Problems](err)
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		for _, f := range refusal.Fields {
			problems.Add(f.Path, "%s", f.Message)
		}
	}
	if problems == nil {
		problems.Add("", "%s: %v", r, err)
	}
	return r.document.Locate(problems)
}

func problemAt(path, format string, args ...any) error {
	var problems flows.Problems
	problems.Add(path, format, args...)
	return problems
}
