package tools

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpguts"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
)

// The types of tool.
const (
	TypeHTTP = "http"
	TypeMCP  = "mcp"
	TypeWASI = "wasi"
)

// Approval says which calls of a tool wait for a person's confirmation.
type Approval string

// The approval rules.
const (
	ApproveNever  Approval = "never"
	ApproveAgents Approval = "agents" // those that a model chose, and not those of a workflow's tool node
	ApproveAlways Approval = "always"
)

const (
	defaultTimeout  = 30 * time.Second
	maxTimeout      = 15 * time.Minute
	defaultMemoryMB = 128
	// MaxModuleBytes bounds an uploaded module.
	MaxModuleBytes = 32 << 20
)

// ToolPolicy says how carefully a tool is called.
type ToolPolicy struct {
	Idempotent *bool    `json:"idempotent,omitempty" doc:"Whether a call may be repeated when its outcome is unknown. False by default; a WASI module always is."`
	Approval   Approval `json:"approval,omitempty" enum:"never,agents,always" doc:"Which calls wait for a person. By default agents, or never for a GET endpoint and a WASI module."`
}

// Spec is a registered tool without its secrets and its module.
type Spec struct {
	Type        string          `json:"type" enum:"http,mcp,wasi"`
	Description string          `json:"description,omitempty" maxLength:"4000" doc:"What the tool does, for the model."`
	InputSchema json.RawMessage `json:"inputSchema,omitempty" doc:"A JSON Schema of the arguments, which are an object. An MCP server gives its own."`
	ToolPolicy
	Timeout string `json:"timeout,omitempty" doc:"For one call; 30s by default."`

	URL     string            `json:"url,omitempty" maxLength:"2048" doc:"The endpoint. An HTTP tool's path may hold {argument} slots."`
	Method  string            `json:"method,omitempty" enum:"GET,POST,PUT,PATCH,DELETE" doc:"POST by default."`
	Headers map[string]string `json:"headers,omitempty" maxProperties:"50" doc:"Sent with each request, and shown."`

	Tools map[string]ToolPolicy `json:"tools,omitempty" maxProperties:"1000" doc:"Exceptions for single tools of an MCP server."`

	MemoryMB int `json:"memoryMB,omitempty" minimum:"1" maximum:"1024" doc:"A WASI module's memory; 128 by default."`
}

// stored is a Spec as the table has it, with what is derived from the rest of a change.
type stored struct {
	Spec
	SecretHeaderNames []string `json:"secretHeaderNames,omitempty"`
	ModuleSHA256      string   `json:"moduleSha256,omitempty"`
}

// ToolChange creates or replaces a tool.
type ToolChange struct {
	Spec
	SecretHeaders map[string]string `json:"secretHeaders,omitempty" writeOnly:"true" maxProperties:"50" doc:"Stored encrypted and never shown. Leave it out to keep the stored ones; {} removes them."`
	Module        []byte            `json:"module,omitempty" writeOnly:"true" doc:"A WASI command, in base64. Leave it out to keep the stored one."`
}

func (s Spec) timeout() time.Duration { return registry.Timeout(s.Timeout, defaultTimeout) }

// tool applies the spec's rules to the tool of that name; part names it within an MCP server.
func (s Spec) tool(name, part string) Tool {
	standard := ApproveAgents
	if s.Type == TypeWASI || s.Method == http.MethodGet {
		standard = ApproveNever
	}
	exception := s.Tools[part]
	return Tool{Name: name, Description: s.Description, InputSchema: s.InputSchema,
		Idempotent: *cmp.Or(exception.Idempotent, s.Idempotent, new(s.Type == TypeWASI)),
		Approval:   cmp.Or(exception.Approval, s.Approval, standard)}
}

func (c ToolChange) validate() fault.Fields {
	var problems fault.Fields
	only := func(path string, set bool, types ...string) {
		if set && !slices.Contains(types, c.Type) {
			problems.Add(path, "does not apply to a tool of type %s; remove it", c.Type)
		}
	}
	only("inputSchema", c.InputSchema != nil, TypeHTTP, TypeWASI)
	only("idempotent", c.Idempotent != nil && !*c.Idempotent, TypeHTTP, TypeMCP)
	only("url", c.URL != "", TypeHTTP, TypeMCP)
	only("method", c.Method != "", TypeHTTP)
	only("headers", len(c.Headers) > 0, TypeHTTP, TypeMCP)
	only("secretHeaders", len(c.SecretHeaders) > 0, TypeHTTP, TypeMCP)
	only("tools", c.Tools != nil, TypeMCP)
	only("memoryMB", c.MemoryMB != 0, TypeWASI)
	only("module", c.Module != nil, TypeWASI)

	if c.Type != TypeWASI {
		registry.CheckURL(&problems, "url", c.URL)
	}
	if _, query, _ := strings.Cut(c.URL, "?"); slot.MatchString(query) {
		problems.Add("url", "may hold {argument} slots in its path only; a GET or DELETE tool adds its other arguments to the query")
	}
	if len(c.Module) > MaxModuleBytes {
		problems.Add("module", "is larger than %d MiB", MaxModuleBytes>>20)
	}
	registry.CheckTimeout(&problems, c.Timeout, maxTimeout)
	checkHeaders(&problems, "headers", c.Headers)
	checkHeaders(&problems, "secretHeaders", c.SecretHeaders)
	if c.InputSchema != nil {
		for _, problem := range flows.CheckSchema(c.InputSchema).Under("inputSchema") {
			problems.Add(problem.Path, "%s", problem.Message)
		}
		if kind := gjson.GetBytes(c.InputSchema, "type"); kind.Exists() && kind.Str != "object" {
			problems.Add("inputSchema.type", `must be "object": a tool's arguments have names`)
		}
	}
	return problems
}

var (
	credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|api-?key|token|secret|password`)
	reservedHeader   = regexp.MustCompile(`(?i)^(host|content-length|idempotency-key|stepwell-.*)$`)
)

func checkHeaders(problems *fault.Fields, field string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch path := field + "." + name; {
		case !httpguts.ValidHeaderFieldName(name):
			problems.Add(field, "has a name that is not a valid header name")
		case !httpguts.ValidHeaderFieldValue(strings.TrimSpace(headers[name])):
			problems.Add(path, "holds a line break or control character")
		case reservedHeader.MatchString(name):
			problems.Add(path, "is set by Stepwell and cannot be replaced")
		case field == "headers" && credentialHeader.MatchString(name):
			problems.Add(path, "looks like a credential, and headers are shown and exported; move it to secretHeaders")
		}
	}
}
