// Package firefox drives a real Firefox for tests, over WebDriver BiDi.
package firefox

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/apitest"
)

// Tab is the one tab of a Firefox that lasts until the test ends.
type Tab struct {
	t       testing.TB
	socket  *websocket.Conn
	context string
	lastID  int64
}

// Open starts Firefox with an empty profile, and loads url.
func Open(t testing.TB, url string) *Tab {
	t.Helper()
	profile := t.TempDir()
	process := exec.Command(find(t), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	process.Env = append(os.Environ(), "HOME="+profile)
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	tab := &Tab{t: t}
	t.Cleanup(func() {
		if tab.socket == nil || wsjson.Write(context.Background(), tab.socket, command(0, "browser.close", nil)) != nil {
			_ = process.Process.Kill()
		}
		_ = process.Wait()
	})
	apitest.Eventually(t, "Firefox listens", func() bool {
		address, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		if port := gjson.GetBytes(address, "ws_port"); port.Exists() {
			tab.socket, _, _ = websocket.Dial(context.Background(), "ws://127.0.0.1:"+port.String()+"/session", nil)
		}
		return tab.socket != nil
	})
	tab.socket.SetReadLimit(-1)
	tab.call("session.new", map[string]any{"capabilities": map[string]any{}})
	tab.context = tab.call("browsingContext.create", map[string]any{"type": "tab"}).Get("context").String()
	tab.call("browsingContext.navigate", map[string]any{"context": tab.context, "url": url, "wait": "complete"})
	return tab
}

func find(t testing.TB) string {
	for _, name := range []string{os.Getenv("STEPWELL_FIREFOX"), "firefox-esr", "firefox"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("this test needs Firefox: install it (apt-get install firefox-esr), or set STEPWELL_FIREFOX to its program")
	return ""
}

// Reload reloads the page and waits for its load event.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.call("browsingContext.reload", map[string]any{"context": tab.context, "wait": "complete"})
}

// Eval returns the value of an expression, which may use await.
func (tab *Tab) Eval(expression string) gjson.Result {
	tab.t.Helper()
	result := tab.call("script.evaluate", map[string]any{
		"target": map[string]any{"context": tab.context}, "awaitPromise": true,
		"expression": "(async () => JSON.stringify(await (" + expression + ")))()",
	})
	if thrown := result.Get("exceptionDetails.text"); thrown.Exists() {
		tab.t.Fatalf("%s: %s", expression, thrown)
	}
	return gjson.Parse(result.Get("result.value").String())
}

func command(id int64, method string, params map[string]any) map[string]any {
	if params == nil {
		params = map[string]any{}
	}
	return map[string]any{"id": id, "method": method, "params": params}
}

func (tab *Tab) call(method string, params map[string]any) gjson.Result {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), apitest.Patience)
	defer cancel()
	tab.lastID++
	var reply json.RawMessage
	err := wsjson.Write(ctx, tab.socket, command(tab.lastID, method, params))
	for err == nil && gjson.GetBytes(reply, "id").Int() != tab.lastID {
		err = wsjson.Read(ctx, tab.socket, &reply)
	}
	if err != nil || gjson.GetBytes(reply, "type").String() != "success" {
		tab.t.Fatalf("%s: %v %s", method, err, reply)
	}
	return gjson.GetBytes(reply, "result")
}
