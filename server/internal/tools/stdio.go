package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
)

// StdioServer is an MCP server that runs as a child process. Only the operator's
// own file can define one: the API never starts a program.
type StdioServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	ToolPolicy
	Tools   map[string]ToolPolicy `json:"tools"`
	Timeout string                `json:"timeout"`

	dir string
}

// inherited are the only variables that a server gets from this process, whose
// environment holds keys.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "APPDATA", "USERPROFILE"}

// ReadStdioServers reads a file of the form {"mcpServers": {NAME: {command, args,
// env}}}. The commands run in the file's folder.
func ReadStdioServers(path string, getenv func(string) string) (map[string]StdioServer, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Servers map[string]StdioServer `json:"mcpServers"`
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf(`%s must be JSON of the form {"mcpServers": {"NAME": {"command": ..., "args": [...]}}}: %w`, path, err)
	}
	var problems fault.Fields
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := file.Servers[name]
		for _, problem := range server.validate(name) {
			problems.Add("mcpServers."+name+"."+problem.Path, "%s", problem.Message)
		}
		env := map[string]string{}
		for _, variable := range inherited {
			if value := getenv(variable); value != "" {
				env[variable] = value
			}
		}
		maps.Copy(env, server.Env)
		server.Env, server.dir = env, filepath.Dir(path)
		file.Servers[name] = server
	}
	return file.Servers, problems.Err("%s is not valid", path)
}

func (s StdioServer) validate(name string) (problems fault.Fields) {
	if err := checkName(name); err != nil {
		problems.Add("name", "%v", err)
	}
	if s.Command == "" || s.Type != "" && s.Type != "stdio" {
		problems.Add("command", "is required; register a server that has a URL with PUT /api/tools/%s", name)
	}
	registry.CheckTimeout(&problems, s.Timeout, maxTimeout)
	for _, policy := range append(slices.Collect(maps.Values(s.Tools)), s.ToolPolicy) {
		if !slices.Contains([]Approval{"", ApproveNever, ApproveAgents, ApproveAlways}, policy.Approval) {
			problems.Add("approval", "must be never, agents or always, not %q", policy.Approval)
		}
	}
	return problems
}

func (s StdioServer) spec() Spec {
	return Spec{Type: TypeMCP, ToolPolicy: s.ToolPolicy, Tools: s.Tools, Timeout: s.Timeout}
}

var credentialVariable = regexp.MustCompile(`(?i)key|token|secret|password|credential`)

func (s StdioServer) secrets() map[string]string {
	secrets := maps.Clone(s.Env)
	maps.DeleteFunc(secrets, func(name, _ string) bool { return !credentialVariable.MatchString(name) })
	return secrets
}

func (s StdioServer) command(stderr *head) *exec.Cmd {
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir, cmd.Stderr, cmd.Env, cmd.WaitDelay = s.dir, stderr, []string{}, stopDelay
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// head keeps the beginning of what a program writes, to explain its failure.
type head struct {
	mu   sync.Mutex
	text []byte
}

func (h *head) Write(p []byte) (int, error) {
	const keep = 16 << 10 // far more than is quoted, so no secret is cut before it is redacted
	h.mu.Lock()
	defer h.mu.Unlock()
	h.text = append(h.text, p[:min(len(p), keep-len(h.text))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return string(h.text)
}
