package sso_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/sso"
)

type claims = jwt.MapClaims

// provider is an OpenID provider that insists on the client's secret and on PKCE.
type provider struct {
	*httptest.Server
	key *rsa.PrivateKey

	mu     sync.Mutex
	signer *rsa.PrivateKey
	person claims
	codes  map[string]url.Values
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var answer claims
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		answer = claims{"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys"}
	case "/keys":
		answer = claims{"keys": []claims{{"kty": "RSA", "e": "AQAB", "n": base64.RawURLEncoding.EncodeToString(p.key.N.Bytes())}}}
	case "/authorize":
		code, asked := rand.Text(), r.URL.Query()
		p.codes[code] = asked
		http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": asked["state"]}.Encode(), http.StatusFound)
		return
	case "/token":
		asked := p.codes[r.PostFormValue("code")]
		delete(p.codes, r.PostFormValue("code"))
		if _, secret, _ := r.BasicAuth(); secret != "s3cret" || asked.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		id := claims{"iss": p.URL, "aud": "stepwell", "sub": "u1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
		maps.Copy(id, p.person)
		signed, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, id).SignedString(p.signer)
		answer = claims{"access_token": "a", "token_type": "Bearer", "id_token": signed}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func (p *provider) vouchFor(person claims, signer *rsa.PrivateKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.person, p.signer = person, signer
}

func start(t *testing.T, claim string, roles ...string) (*nodetest.Server, *provider) {
	p := &provider{key: newKey(t), codes: map[string]url.Values{}}
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return nodetest.Start(t, nodetest.Env(map[string]string{"STEPWELL_OIDC_CLIENT_SECRET": "s3cret"}), func(c *node.Config) {
		c.OIDC = sso.Config{Issuer: p.URL, ClientID: "stepwell", Claim: claim, Roles: roles}
	}), p
}

func newBrowser() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar}
}

type visited struct {
	status               int
	path, text, location string
}

func visit(t *testing.T, browser *http.Client, address string) visited {
	t.Helper()
	response, err := browser.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return visited{response.StatusCode, response.Request.URL.Path, string(body), response.Header.Get("Location")}
}

func sessions(s *nodetest.Server) string {
	return s.Get("/api/tokens?kind=session").Field("value.#.[name,role]").Raw
}

func TestAPersonGetsTheirHighestRoleAndReturnsToTheirPage(t *testing.T) {
	s, p := start(t, "realm.roles", "support=operator", "staff=viewer", "owners=admin")
	browser := newBrowser()
	agenttest.Holds(t, visit(t, browser, s.URL+"/inbox").text, "/signin/oidc?next=%2Finbox")
	p.vouchFor(claims{"email": "ada@example.com", "email_verified": true, "realm": claims{"roles": []string{"staff", "support", "other"}}}, p.key)
	agenttest.Equal(t, visit(t, browser, s.URL+"/signin/oidc?next=%2Finbox").path, "/inbox")
	agenttest.Equal(t, sessions(s), `[["oidc:ada@example.com","operator"]]`)
	agenttest.Equal(t, visit(t, browser, s.URL+"/tokens").status, http.StatusForbidden)
}

func TestNobodyEntersWithoutAVerifiedTokenAndARole(t *testing.T) {
	s, p := start(t, "email", "ada@example.com=admin")
	refused := func(person claims, signer *rsa.PrivateKey, says string) {
		t.Helper()
		ada := claims{"email": "ada@example.com", "email_verified": true}
		maps.Copy(ada, person)
		p.vouchFor(ada, signer)
		agenttest.Holds(t, visit(t, newBrowser(), s.URL+"/signin/oidc").text, says)
	}
	refused(claims{"email": "eve@example.com"}, p.key, "oidc:eve@example.com has no role")
	refused(claims{"email_verified": false}, p.key, "oidc:u1 has no role")
	for _, wrong := range []claims{{"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.example"}, {"exp": 1}} {
		refused(wrong, p.key, "could not be verified")
	}
	refused(nil, newKey(t), "could not be verified")
	agenttest.Equal(t, sessions(s), "[]")
}

func TestACallbackWorksOnceAndOnlyInTheBrowserThatBegan(t *testing.T) {
	s, p := start(t, "groups", "staff=viewer")
	p.vouchFor(claims{"groups": []string{"staff"}}, p.key)
	begin := func() (browser *http.Client, callback string) {
		browser = newBrowser()
		browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		return browser, visit(t, browser, visit(t, browser, s.URL+"/signin/oidc?next=//other.example").location).location
	}
	own, callback := begin()
	other, _ := begin()
	for _, browser := range []*http.Client{other, newBrowser()} {
		agenttest.Holds(t, visit(t, browser, callback).text, "did not begin in this browser")
	}
	agenttest.Equal(t, visit(t, own, callback).location, "/")
	agenttest.Equal(t, visit(t, own, callback).status, http.StatusUnauthorized)
	agenttest.Equal(t, sessions(s), `[["oidc:u1","viewer"]]`)
}
