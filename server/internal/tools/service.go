package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Service keeps the tools and calls them.
type Service struct {
	db      *store.Store
	stored  *registry.Registry[stored, *source]
	local   map[string]*source // the operator's stdio servers
	signer  *Signer
	servers *serverPool
	modules *moduleCache
}

// source is a registered tool or server, with its secrets open.
type source struct {
	name string
	stored
	secrets map[string]string
	redact  *strings.Replacer
	stdio   *StdioServer
	// revision changes whenever the rest does.
	revision int64
}

// New returns the service. The stdio servers hide stored tools of the same names.
func New(db *store.Store, box *auth.Box, b bus.Bus, stdio map[string]StdioServer) *Service {
	s := &Service{db: db, local: map[string]*source{}, signer: newSigner(box), servers: newServerPool(), modules: newModuleCache(db),
		stored: registry.New(db, box, b, "tool", openSource)}
	for name, server := range stdio {
		s.local[name] = &source{name: name, stored: stored{Spec: server.spec()}, stdio: &server, redact: redactor(server.secrets())}
	}
	return s
}

func openSource(e registry.Entry[stored], secret string) (*source, error) {
	src := &source{name: e.Name, stored: e.Spec, revision: e.UpdatedAt.UnixMicro()}
	if secret != "" {
		if err := json.Unmarshal([]byte(secret), &src.secrets); err != nil {
			return nil, err
		}
	}
	src.redact = redactor(src.secrets)
	return src, nil
}

// redactor removes secrets from what a tool says, since endpoints quote the
// credentials that they get. Short values would match innocent text.
func redactor(secrets map[string]string) *strings.Replacer {
	const shortest = 8
	var pairs []string
	for _, value := range secrets {
		token := value[strings.LastIndexByte(value, ' ')+1:] // without a scheme such as Bearer
		for _, secret := range []string{value, token} {
			if len(secret) >= shortest {
				quoted, _ := json.Marshal(secret)
				pairs = append(pairs, secret, "[redacted]", string(quoted[1:len(quoted)-1]), "[redacted]", strings.ReplaceAll(secret, "/", `\/`), "[redacted]")
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// fail returns an error about the tool that quotes cause, without its secrets.
func (src *source) fail(code fault.Code, what, cause string) error {
	if cause = strings.TrimSpace(src.redact.Replace(cause)); cause != "" {
		what += ": " + page.Clip(cause, maxQuoted)
	}
	return fault.New(code, "tool %q %s", src.name, what)
}

// Close ends the MCP sessions and the servers' processes.
func (s *Service) Close() {
	s.stored.Close()
	s.servers.close()
}

// Signer returns what signs the subject of each call.
func (s *Service) Signer() *Signer { return s.signer }

func (s *Service) source(ctx context.Context, name string) (*source, error) {
	if src := s.local[name]; src != nil {
		return src, nil
	}
	src, err := s.stored.Use(ctx, name)
	if !fault.Is(err, fault.NotFound) {
		return src, err
	}
	known, err := s.List(ctx, "", 1000)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(known))
	for i, tool := range known {
		names[i] = tool.Name
	}
	return nil, fault.New(CodeNotFound, "there is no tool %q%s", name, page.Suggest(name, names))
}

// Resolve returns the tools that a reference stands for: NAME is one tool or all
// those of an MCP server, and NAME/TOOL is one of a server's.
func (s *Service) Resolve(ctx context.Context, reference string) ([]Tool, error) {
	name, part, _ := strings.Cut(reference, "/")
	src, err := s.source(ctx, name)
	if err != nil {
		return nil, err
	}
	if src.Type != TypeMCP {
		if name != reference {
			return nil, fault.New(CodeNotFound, "tool %q is not an MCP server; name it without %q", name, "/"+part)
		}
		return []Tool{src.tool(name, "")}, nil
	}
	all, err := s.servers.tools(ctx, src)
	if err != nil || name == reference {
		return all, err
	}
	names := make([]string, len(all))
	for i, tool := range all {
		names[i] = tool.Name
	}
	if at := slices.Index(names, reference); at >= 0 {
		return all[at : at+1], nil
	}
	return nil, fault.New(CodeNotFound, "MCP server %q has no tool %q%s", name, part, page.Suggest(reference, names))
}

var errTimeout = errors.New("the tool's time is up")

// Call calls a tool once, and returns its result as JSON. A failure is a fault
// that names its cause and holds no secret; see also [OutcomeUnknown].
func (s *Service) Call(ctx context.Context, tool Tool, call Call) (json.RawMessage, error) {
	name, part, _ := strings.Cut(tool.Name, "/")
	src, err := s.source(ctx, name)
	if err != nil {
		return nil, err
	}
	var output string
	switch src.Type {
	case TypeWASI:
		output, err = s.modules.run(ctx, src, call.Arguments)
	case TypeMCP:
		output, err = s.servers.call(ctx, src, part, call, s.signer.sign(name, call))
	default:
		output, err = callEndpoint(ctx, src, call, s.signer.sign(name, call))
	}
	if err != nil && ctx.Err() != nil {
		return nil, unknownOutcome{ctx.Err()}
	}
	if err != nil {
		return nil, err
	}
	return asJSON(strings.ToValidUTF8(src.redact.Replace(output), "\uFFFD")), nil
}
