package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

const nginxSettings = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	server { listen %s; %s }
}`

func unusedAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// behindNginx starts the demo under /stepwell of a proxy, and returns a client of that.
func behindNginx(t *testing.T, location string) (*server.Server, apitest.Client) {
	front, back, dir := unusedAddr(t), unusedAddr(t), t.TempDir()
	settings := fmt.Sprintf(nginxSettings, front, strings.ReplaceAll(location, "127.0.0.1:8420", back))
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	program, _ := exec.LookPath("nginx")
	nginx := exec.CommandContext(t.Context(), cmp.Or(program, "/usr/sbin/nginx"), "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr, nginx.Env = t.Output(), []string{}
	if err := nginx.Start(); err != nil {
		t.Fatalf("%v; run scripts/need nginx", err)
	}
	t.Cleanup(func() { _ = nginx.Wait() })
	s := server.Start(t, "--demo", "--addr", back, "--public-url", "http://"+front+"/stepwell")
	public := apitest.NewClient(t, "http://"+front+"/stepwell", s.Token)
	apitest.Eventually(t, "nginx answers", func() bool {
		_, err := public.Try(http.MethodGet, "/readyz", nil)
		return err == nil
	})
	s.URL = "http://" + back
	return s, public
}

func TestEverythingWorksBehindTheManualsProxy(t *testing.T) {
	manual, err := os.ReadFile("../docs/deployment.md")
	if err != nil {
		t.Fatal(err)
	}
	s, public := behindNginx(t, string(regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)[1]))
	if out, err := s.Command("doctor").CombinedOutput(); err != nil || !strings.Contains(string(out), "websockets open") || strings.Contains(string(out), "warning  proxy") {
		t.Errorf("the doctor gave %v:\n%s", err, out)
	}

	console := browser.Open(t, s.SignInURL)
	console.Navigate(public.URL + "/pages")
	console.WaitText("No page is connected")
	tab := browser.Open(t, public.URL+"/demo/?save=0")
	console.WaitText("1 tab connected")

	started := public.Do(http.MethodPost, "/api/flows/confirm-note/runs?wait=30s", noteRequest).Want(http.StatusOK)
	run := "/api/flowRuns/" + started.Field("id").Str
	agenttest.Equal(t, started.Header.Get("Location"), "/stepwell"+run)
	withToken := oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: s.Token}))
	withToken.Timeout = apitest.Patience
	stream, err := withToken.Get(public.URL + run + "/events")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)
	await := func(event string) {
		for !strings.Contains(events.Text(), event) {
			if !events.Scan() {
				t.Fatalf("the stream ended before %s: %v", event, events.Err())
			}
		}
	}
	await("input.requested")
	public.Do(http.MethodPost, run+"/inputs/"+public.Get(run+"/inputs").Field("value.0.id").Str+"/response", `{"value":true}`).Want(http.StatusAccepted)
	tab.ClickElement(dialogYes)
	await("run.succeeded")
	tab.WaitUntil(noteIsChanged)

	token := public.Do(http.MethodPost, "/api/apps/demo/agent-tokens", `{"user":"demo-user"}`).Field("token").Str
	transport := &mcp.StreamableClientTransport{Endpoint: public.URL + "/mcp", HTTPClient: oauth2.NewClient(t.Context(), oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	page, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "describe_page"})
	if err != nil {
		t.Fatal(err)
	}
	agenttest.Holds(t, page.Content[0].(*mcp.TextContent).Text, "SO-1002")
}

func TestTheDoctorFindsEachFaultOfAProxy(t *testing.T) {
	t.Parallel()
	s, _ := behindNginx(t, `location /stepwell/ { proxy_pass http://127.0.0.1:8420/; proxy_ignore_headers X-Accel-Buffering; }`)
	out, err := s.Command("doctor").CombinedOutput()
	if err == nil {
		t.Error("the doctor found no problem")
	}
	agenttest.Holds(t, string(out), "event streams are held back", "websockets do not open", "4 MiB is refused", "fix: have the proxy pass the Upgrade")
}
