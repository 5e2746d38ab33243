package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// A user reaches a server through each of its interfaces. After the first error, in err, it does nothing more.
type user struct {
	*stepwell
	ctx                  context.Context
	model                *httptest.Server
	dir, binary, session string
	err                  error
}

func newUser(ctx context.Context, dir string) (*user, error) {
	u := &user{ctx: ctx, dir: dir, binary: filepath.Join(dir, "stepwell.bin")}
	if out, err := exec.Command("go", "build", "-C", "../..", "-ldflags=-s -w", "-o", u.binary, "./server/cmd/stepwell").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the command: %w\n%s", err, out)
	}
	if u.stepwell, u.err = startStepwell(ctx, dir); u.err != nil {
		return nil, u.err
	}
	session, err := u.Auth.SignIn(ctx, u.token, auth.KindAPI)
	talker := &chats{}
	talker.words.Store(wordsInTurn)
	u.session, u.model, u.err = session.Secret, httptest.NewServer(http.HandlerFunc(talker.answer)), err
	u.api("PUT /api/models/default", fmt.Sprintf(`{"provider": "openai", "model": "instant", "baseUrl": %q}`, u.model.URL))
	u.api("PUT /api/apps/shop", fmt.Sprintf(`{"origins": [%q]}`, tabOrigin))
	return u, u.err
}

func (u *user) close() {
	u.note(u.Close())
	u.model.Close()
}

func (u *user) note(err error) { u.err = cmp.Or(u.err, err) }

// want checks that a text holds a mark at least so many times.
func (u *user) want(text, mark string, times int) {
	if got := strings.Count(text, mark); got < times {
		u.note(fmt.Errorf("%.80q is there %d times, want %d, in %.600s", mark, got, times, text))
	}
}

// request takes a route such as "GET /api/flows", and headers as pairs of name and value.
func (u *user) request(route, body string, headers ...string) string {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, u.url+path, strings.NewReader(body))
	if u.note(err); u.err != nil {
		return ""
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := send(request)
	u.note(err)
	return string(answer)
}

func (u *user) as(token, route, body string, headers ...string) string {
	return u.request(route, body, append(headers, "Authorization", "Bearer "+token)...)
}

func (u *user) api(route, body string) string { return u.as(u.token, route, body) }

// list returns all the pages of a list.
func (u *user) list(path string) string {
	var all strings.Builder
	for path != "" {
		page := u.api("GET "+path, "")
		all.WriteString(page)
		path = gjson.Get(page, "nextLink").Str
	}
	return all.String()
}

func (u *user) console(path string) string {
	return u.request("GET "+path, "", "Cookie", "stepwell_session="+u.session)
}

// run starts a flow, waits until it ends or asks, and returns the run.
func (u *user) run(flow, input string) string {
	return u.api("POST /api/flows/"+flow+"/runs?wait=60s", `{"input": `+input+`}`)
}

// mcp lists the tools, or calls the one that is named.
func (u *user) mcp(token, tool, arguments string) string {
	const meta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}`
	method, params := "tools/list", meta
	if tool != "" {
		method, params = "tools/call", fmt.Sprintf(`"name": %q, "arguments": %s, %s`, tool, arguments, meta)
	}
	return u.as(token, "POST /mcp", fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, method, params),
		"Accept", "application/json, text/event-stream", "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", tool)
}

func (u *user) command(stdin string, args ...string) string {
	cmd := exec.Command(u.binary, args...)
	cmd.Stdin, cmd.Env = strings.NewReader(stdin), []string{"STEPWELL_URL=" + u.url, "STEPWELL_TOKEN=" + u.token}
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.note(fmt.Errorf("stepwell %v: %w: %.600s", args, err, out))
	}
	return string(out)
}

// serveOnce starts the real command on a folder, and returns how long it took to answer a request.
func (u *user) serveOnce(data string) time.Duration {
	cmd := exec.Command(u.binary, "serve", "--addr", "127.0.0.1:0", "--data", data)
	cmd.Env = []string{}
	out, err := cmd.StdoutPipe()
	began := time.Now()
	if u.note(errors.Join(err, cmd.Start())); cmd.Process == nil {
		return 0
	}
	greeting, err := bufio.NewReader(out).ReadString('\n')
	_, addr, _ := strings.Cut(strings.TrimSpace(greeting), " on ")
	u.note(errors.Join(err, client{url: "http://" + addr}.call(http.MethodGet, "/readyz", "", nil)))
	took := time.Since(began)
	u.note(cmd.Process.Signal(os.Interrupt))
	_, err = io.Copy(io.Discard, out)
	u.note(errors.Join(err, cmd.Wait()))
	return took
}

func (u *user) coldStarts() ([]line, error) {
	var first, again, command []time.Duration
	for i := range 5 {
		data := filepath.Join(u.dir, fmt.Sprint("cold-", i))
		first = append(first, u.serveOnce(data))
		again = append(again, u.serveOnce(data))
		command = append(command, timed(func() { u.want(u.command("", "runs", "--json"), "[", 1) }))
	}
	return []line{
		{Work: "stepwell serve until it answers, on a new folder", Ours: millis(median(first))},
		{Work: "  on that folder again", Ours: millis(median(again))},
		{Work: "stepwell runs, from start to exit", Ours: millis(median(command))},
	}, u.err
}
