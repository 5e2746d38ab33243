package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func signIn(s *nodetest.Server, path, token string, headers ...string) apitest.Response {
	return s.As("").Do(http.MethodPost, path, "token="+token, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func sessionCookie(s *nodetest.Server) string {
	cookie, _, _ := strings.Cut(signIn(s, "/signin", s.NewToken("viewer")).Want(http.StatusSeeOther).Header.Get("Set-Cookie"), ";")
	return cookie
}

func TestPagesNeedASessionAndTheAPITakesNone(t *testing.T) {
	s := nodetest.Start(t)
	cookie, nobody := sessionCookie(s), s.As("")
	for _, path := range []string{"/receipts", "/pages", "/pages/tab"} {
		nobody.Do(http.MethodGet, path, nil).Want(http.StatusSeeOther)
		nobody.Do(http.MethodGet, path, nil, "Cookie", "stepwell_session="+s.Token).Want(http.StatusSeeOther)
		policy := nobody.Do(http.MethodGet, path, nil, "Cookie", cookie).Want(http.StatusOK).Header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has policy %q", path, policy)
		}
	}
	nobody.Do(http.MethodGet, "/receipts/none", nil).Want(http.StatusSeeOther)
	nobody.Do(http.MethodGet, "/receipts/none", nil, "Cookie", cookie).Want(http.StatusNotFound)
	nobody.Do(http.MethodGet, "/api/receipts", nil, "Cookie", cookie).Want(http.StatusUnauthorized)

	nobody.Do(http.MethodPost, "/signout", nil, "Cookie", cookie).Want(http.StatusSeeOther)
	nobody.Do(http.MethodGet, "/receipts", nil, "Cookie", cookie).Want(http.StatusSeeOther)
}

func TestOtherSitesCannotPostOrListen(t *testing.T) {
	s := nodetest.Start(t)
	cookie := sessionCookie(s)
	for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		signIn(s, "/signin", s.Token, from...).Want(http.StatusForbidden)
		s.As("").Do(http.MethodPost, "/signout", nil, append(from, "Cookie", cookie)...).Want(http.StatusForbidden)
	}
	listen := func(origin, cookie string) (string, error) {
		conn, _, err := websocket.Dial(t.Context(), s.URL+"/live/receipts", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}, "Cookie": {cookie}}})
		if err != nil {
			return "", err
		}
		defer func() { _ = conn.CloseNow() }()
		_, text, err := conn.Read(t.Context())
		return string(text), err
	}
	if text, err := listen(s.URL, cookie); text != "news" {
		t.Errorf("the console's own page got %q, %v", text, err)
	}
	if _, err := listen("https://other.example", cookie); !strings.Contains(fmt.Sprint(err), "403") {
		t.Errorf("another site got %v", err)
	}
	if _, err := listen(s.URL, ""); websocket.CloseStatus(err) != wire.CloseToken {
		t.Errorf("a stranger got %v", err)
	}
}

func TestSignInLeadsOnlyIntoTheConsole(t *testing.T) {
	s := nodetest.Start(t)
	for next, want := range map[string]string{"/pages?app=shop": "/pages?app=shop", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/"} {
		if got := signIn(s, "/signin?next="+url.QueryEscape(next), s.Token).Header.Get("Location"); got != want {
			t.Errorf("%s leads to %s, want %s", next, got, want)
		}
	}
}

func TestLinksAndCookiesFollowThePublicURL(t *testing.T) {
	s := nodetest.Start(t, func(c *node.Config) { c.PublicURL = "https://ops.example/tools/sw/" })
	s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, s.URL+"/tools/sw", "shop", s.PageToken("shop", "ada"), "t")
	for i := range 51 {
		tab.Deliver(page.Receipt{ID: fmt.Sprint("r", i), Action: "save"})
	}
	// Some proxies pass the prefix on, and some strip it.
	for _, prefix := range []string{"/tools/sw", ""} {
		if cookie := signIn(s, prefix+"/signin", s.Token).Header.Get("Set-Cookie"); !regexp.MustCompile(`Path=/tools/sw/;.*HttpOnly; Secure; SameSite=Lax`).MatchString(cookie) {
			t.Errorf("the cookie is %s", cookie)
		}
		if next := s.Get(prefix + "/api/receipts?limit=1").Field("nextLink").String(); !strings.HasPrefix(next, "/tools/sw/api/receipts?") {
			t.Errorf("nextLink is %s", next)
		}
	}
	cookie := sessionCookie(s)
	get := func(path string) string {
		return string(s.As("").Do(http.MethodGet, html.UnescapeString(path), nil, "Cookie", cookie).Want(http.StatusOK).Body)
	}
	first := get("/tools/sw/receipts?app=shop")
	for _, link := range regexp.MustCompile(`(?:href|src|action|data-socket)="([^"#]+)"`).FindAllStringSubmatch(first, -1) {
		if !strings.HasPrefix(link[1], "/tools/sw/") {
			t.Errorf("%s leaves the prefix", link[0])
		}
	}
	older := get(regexp.MustCompile(`id="older" href="([^"]+)"`).FindStringSubmatch(first)[1])
	if strings.Count(first, `id="receipt-`) != 50 || strings.Count(older, `id="receipt-`) != 1 || !strings.Contains(older, `id="receipt-r0"`) {
		t.Error("want 50 receipts on the first page, and the oldest alone on the second")
	}
}
