package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// listAge is how long a server's list of tools is believed.
	listAge        = 30 * time.Second
	maxServerTools = 1000
	connectTimeout = time.Minute // a stdio server may install itself first
	stopDelay      = 2 * time.Second
)

// serverPool holds one session for each MCP server, opened on first use and
// again after it ends or the server's entry changes.
type serverPool struct {
	client *mcp.Client

	mu      sync.Mutex
	servers map[string]*server
	closing sync.WaitGroup
}

type server struct {
	turn     chan struct{} // held while the other fields are used
	revision int64
	session  *mcp.ClientSession
	ended    chan struct{}
	tools    []Tool
	listed   time.Time
}

func newServerPool() *serverPool {
	return &serverPool{servers: map[string]*server{},
		client: mcp.NewClient(&mcp.Implementation{Name: "stepwell", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})}
}

func (p *serverPool) server(name string) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[name] == nil {
		p.servers[name] = &server{turn: make(chan struct{}, 1)}
	}
	return p.servers[name]
}

func (p *serverPool) tools(ctx context.Context, src *source) ([]Tool, error) {
	_, tools, err := p.open(ctx, src)
	return tools, err
}

// open returns a live session and the server's tools.
func (p *serverPool) open(ctx context.Context, src *source) (*mcp.ClientSession, []Tool, error) {
	s := p.server(src.name)
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	select {
	case <-s.ended:
		p.drop(s)
	default:
	}
	if s.revision != src.revision {
		p.drop(s)
	}
	if s.session != nil && time.Since(s.listed) < listAge {
		return s.session, s.tools, nil
	}

	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	limited, stop := untilOversize(limited)
	defer stop(nil)
	if s.session != nil && s.list(limited, src) == nil {
		return s.session, s.tools, nil
	}
	p.drop(s)
	err := p.connect(limited, s, src)
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if errors.Is(context.Cause(limited), errOversize) {
		return nil, nil, src.fail(CodeUnavailable, errOversize.Error(), "")
	} else if err != nil {
		return nil, nil, src.fail(CodeUnavailable, "is an MCP server that cannot be used", err.Error())
	}
	return s.session, s.tools, nil
}

func (p *serverPool) connect(ctx context.Context, s *server, src *source) error {
	var stderr head
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: src.URL, HTTPClient: src.client(pooled), DisableStandaloneSSE: true, MaxEventSize: -1} // the client has its own limit
	if src.stdio != nil {
		transport = &mcp.CommandTransport{Command: src.stdio.command(&stderr), TerminateDuration: stopDelay}
	}
	session, err := p.client.Connect(ctx, transport, nil)
	if err != nil {
		return fmt.Errorf("%s\n%s", cause(err), &stderr)
	}
	ended := make(chan struct{})
	s.session, s.ended, s.revision = session, ended, src.revision
	p.closing.Go(func() {
		_ = session.Wait() // the next use finds out why
		close(ended)
	})
	if err := s.list(ctx, src); err != nil {
		p.drop(s)
		return err
	}
	return nil
}

// list reads the server's tools. Their annotations are the server's own claims,
// so they neither waive approval nor make a tool idempotent.
func (s *server) list(ctx context.Context, src *source) error {
	var tools []Tool
	for offered, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if len(tools) == maxServerTools {
			return fmt.Errorf("it lists more than %d tools", maxServerTools)
		}
		tool := src.tool(src.name+"/"+offered.Name, offered.Name)
		tool.Description = strings.TrimSpace(src.Description + "\n" + offered.Description)
		if offered.InputSchema != nil {
			tool.InputSchema, _ = json.Marshal(offered.InputSchema) // it was decoded from JSON
		}
		tools = append(tools, tool)
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	s.tools, s.listed = tools, time.Now()
	return nil
}

// drop lets go of the session, which closes once its calls have returned.
func (p *serverPool) drop(s *server) {
	if session := s.session; session != nil {
		p.closing.Go(func() { _ = session.Close() })
	}
	s.session, s.ended = nil, nil
}

// discard drops the named server's session if it is the given one, or any if that is nil.
func (p *serverPool) discard(name string, session *mcp.ClientSession) {
	s := p.server(name)
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if session == nil || s.session == session {
		p.drop(s)
	}
}

func (p *serverPool) forget(name string) { p.discard(name, nil) }

func (p *serverPool) close() {
	p.mu.Lock()
	names := slices.Collect(maps.Keys(p.servers))
	p.mu.Unlock()
	for _, name := range names {
		p.forget(name)
	}
	p.closing.Wait()
}
