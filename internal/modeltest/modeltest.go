// Package modeltest is a local server that speaks the wire formats of OpenAI's
// Chat Completions and embeddings and of Anthropic's Messages API, for tests and
// benchmarks. Like the real ones it refuses a request whose tool names or whose
// pairing of calls and results is wrong. The answers are the caller's.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Request is a turn as the provider received it, in one form for both formats.
type Request struct {
	Provider string // "openai" or "anthropic"
	Model    string
	System   string
	Messages []Message
	Tools    []string // their names
	Header   http.Header
	Body     string
}

// Message is one message, or with Anthropic one result or one side's run of blocks.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Calls  []Call
	CallID string
}

// Call is a tool call. In a Reply the server makes up an ID that is left out.
type Call struct{ ID, Name, Arguments string }

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Transcript returns the text of all messages as lines of "role: text". Each
// paragraph has its own, since a client may join neighbouring messages.
func (r Request) Transcript() string {
	var text strings.Builder
	for _, m := range r.Messages {
		for paragraph := range strings.SplitSeq(m.Text, "\n\n") {
			fmt.Fprintf(&text, "%s: %s\n", m.Role, paragraph)
		}
	}
	return text.String()
}

// Reply is how the server answers a turn. It reports 10 input and 5 output tokens.
type Reply struct {
	Text  string // streamed word by word
	Calls []Call
	// Thinking is sent as signed reasoning, in the provider's own way.
	Thinking string
	Length   bool // the output limit was reached
	Refused  bool
	NoUsage  bool
	// Break closes the connection after the text, before the stream's end.
	Break bool
	// Hold, if set, pauses an OpenAI stream after its text until it is closed. Rest follows then.
	Hold <-chan struct{}
	Rest string
	// Status, if set, answers with that error, whose message is Text.
	Status int
	Header http.Header
	// Raw, if set, is the whole body; an event stream unless Header says otherwise.
	Raw string
}

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(tool, arguments string) Reply {
	return Reply{Calls: []Call{{Name: tool, Arguments: arguments}}}
}

// InTurn gives the replies in order, and the last one from then on.
func InTurn(replies ...Reply) func(Request) Reply {
	var next atomic.Int64
	return func(Request) Reply { return replies[min(int(next.Add(1)), len(replies))-1] }
}

// Server is a running provider. A profile's baseUrl is URL + "/v1".
type Server struct {
	*httptest.Server
	// Embed gives the embedding of a text. Set it before use.
	Embed func(text string) []float64

	answer   func(Request) Reply
	calls    atomic.Int64
	mu       sync.Mutex
	requests []Request
}

// Start runs a server on loopback until the test ends. It calls answer for each
// turn, from several goroutines at once.
func Start(t testing.TB, answer func(Request) Reply) *Server {
	s := New(answer)
	t.Cleanup(s.Close)
	return s
}

// New is Start for a caller that closes the server itself.
func New(answer func(Request) Reply) *Server {
	s := &Server{answer: answer}
	s.Server = httptest.NewServer(s.routes())
	return s
}

// Handler is a provider for a caller that serves it itself.
func Handler(answer func(Request) Reply) http.Handler { return (&Server{answer: answer}).routes() }

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.turn(readOpenAI, writeOpenAI))
	mux.Handle("POST /v1/messages", s.turn(readAnthropic, writeAnthropic))
	mux.HandleFunc("POST /v1/embeddings", s.embeddings)
	return mux
}

// Requests returns the turns received so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) turn(read func(string) Request, write func(stream, Request, Reply)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		req := read(string(body))
		req.Header, req.Body = r.Header, string(body)
		s.mu.Lock()
		s.requests = append(s.requests, req)
		s.mu.Unlock()

		reply := Reply{Status: http.StatusBadRequest, Text: objection(req)}
		if reply.Text == "" {
			reply = s.answer(req)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for name, values := range reply.Header {
			w.Header()[name] = values
		}
		switch {
		case reply.Raw != "":
			w.WriteHeader(max(reply.Status, http.StatusOK))
			_, _ = io.WriteString(w, reply.Raw)
		case reply.Status != 0:
			writeJSON(w, reply.Status, object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}})
		default:
			write(stream{w}, req, s.withIDs(reply))
		}
	}
}

func (s *Server) withIDs(reply Reply) Reply {
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		if call.ID == "" {
			reply.Calls[i].ID = fmt.Sprintf("call_%d", s.calls.Add(1))
		}
	}
	return reply
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// objection returns why a provider would refuse req, or "".
func objection(req Request) string {
	for i, name := range req.Tools {
		if !toolName.MatchString(name) || slices.Index(req.Tools, name) != i {
			return fmt.Sprintf("tool name %q is invalid or not unique", name)
		}
	}
	var open []Call
	for i, m := range req.Messages {
		at := slices.IndexFunc(open, func(c Call) bool { return c.ID == m.CallID })
		switch {
		case req.Provider == "openai" && m.Role == "user" && i > 0 && req.Messages[i-1].Role != "assistant":
			return "roles must alternate" // as the strictest compatible servers say
		case m.Role == "tool" && at < 0:
			return fmt.Sprintf("result %q answers no call", m.CallID)
		case m.Role == "tool":
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return fmt.Sprintf("call %q has no result", open[0].ID)
		default:
			open = slices.Clone(m.Calls)
		}
		if slices.ContainsFunc(m.Calls, func(c Call) bool { return !json.Valid([]byte(c.Arguments)) }) {
			return "a call's arguments are not JSON"
		}
	}
	if len(req.Messages) == 0 || req.Last().Role == "assistant" {
		return "the conversation must end with a user message or a result"
	}
	if len(open) > 0 {
		return fmt.Sprintf("call %q has no result", open[0].ID)
	}
	return ""
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// stream writes server-sent events.
type stream struct{ w http.ResponseWriter }

func (s stream) send(event string, data object) {
	if event != "" {
		data["type"] = event
		fmt.Fprintf(s.w, "event: %s\n", event)
	}
	text, _ := json.Marshal(data)
	fmt.Fprintf(s.w, "data: %s\n\n", text)
}

func (s stream) abort() {
	_ = http.NewResponseController(s.w).Flush()
	panic(http.ErrAbortHandler)
}

// halves splits text between characters, so that arguments arrive in fragments.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
