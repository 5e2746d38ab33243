package tools_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/stepwell-run/stepwell/server/internal/tools"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func endpoint(method, url string) tools.ToolChange {
	return tools.ToolChange{Spec: tools.Spec{Type: tools.TypeHTTP, Method: method, URL: url},
		SecretHeaders: map[string]string{"Authorization": "Bearer " + secret + "\n"}}
}

func subjectOf(b bench, token, tool string) (jwt.MapClaims, error) {
	claims := jwt.MapClaims{}
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) {
		key, err := base64.RawURLEncoding.DecodeString(b.Signer().PublicKey().X)
		return ed25519.PublicKey(key), err
	}, jwt.WithAudience(tool), jwt.WithValidMethods([]string{"EdDSA"}), jwt.WithExpirationRequired())
	return claims, err
}

func TestAnEndpointGetsTheCallAndItsSignedSubject(t *testing.T) {
	b := newBench(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		claims, err := subjectOf(b, r.Header.Get(tools.SubjectHeader), "refund")
		if err != nil || r.Header.Get("Authorization") != "Bearer "+secret {
			http.Error(w, fmt.Sprint("refused: ", err), http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"got":%s,"op":%q,"for":"%s/%s/%s","echo":%q}`, body, r.Header.Get("Idempotency-Key"), claims["app"], claims["tenant"], claims["sub"], secret)
	})
	b.put("refund", endpoint("", url))
	b.gives("refund", `{"cents":5}`, `{"got":{"cents":5},"op":"op-1","for":"desk/acme/ann","echo":"[redacted]"}`)
	b.put("other", endpoint("", url))
	b.fails("other", `{}`, failure{tools.CodeFailed, "invalid audience", false})
	b.fails("refnud", `{}`, failure{tools.CodeNotFound, `did you mean "refund"?`, false})
}

func TestArgumentsStayDataInTheAddress(t *testing.T) {
	b := newBench(t, nil)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(r.RequestURI, "&", " "))
	})
	b.put("order", endpoint("GET", url+"/orders/{id}?scope=own"))
	b.gives("order", `{"id":"a/b?c#d","tag":["x y",2],"skip":null}`, `"/orders/a%2Fb%3Fc%23d?scope=own tag=x+y tag=2"`)
	for _, arguments := range []string{`{}`, `{"id":".."}`, `{"id":"../admin"}`, `{"id":{}}`} {
		b.fails("order", arguments, failure{tools.CodeUnavailable, `argument "id" is part of the path`, false})
	}
	b.fails("order", `{"id":1,"scope":"all"}`, failure{tools.CodeUnavailable, "would replace a value", false})
}

func TestARedirectOffTheNamedHostIsRefused(t *testing.T) {
	b := newBench(t, nil)
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was called") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		case "/hop":
			http.Redirect(w, r, "/away", http.StatusTemporaryRedirect)
		case "/found":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusPermanentRedirect)
		case "/lossy":
			http.Redirect(w, r, "/here", http.StatusMovedPermanently)
		case "/circle":
			http.Redirect(w, r, "/circle", http.StatusTemporaryRedirect)
		default:
			_, _ = io.Copy(w, r.Body)
		}
	})
	b.put("go", endpoint("", url+"/{to}"))
	b.gives("go", `{"to":"moved"}`, `{"to":"moved"}`)
	for to, says := range map[string]string{"away": "not the host in the tool's url", "hop": "not the host", "found": "not the host", "lossy": "drop the arguments", "circle": "more than 5"} {
		b.fails("go", `{"to":"`+to+`"}`, failure{tools.CodeFailed, says, true})
	}
}

func TestAFailureSaysWhetherTheCallMayHaveWorked(t *testing.T) {
	b := newBench(t, nil)
	var drops atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		switch r.URL.Path {
		case "/refuse":
			http.Error(w, "bad key "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		case "/proxy":
			w.WriteHeader(http.StatusGatewayTimeout)
		case "/paid":
			http.Redirect(w, r, "/refuse", http.StatusSeeOther)
		case "/drop":
			drops.Add(1)
			panic(http.ErrAbortHandler)
		case "/hang":
			<-r.Context().Done()
		case "/flood":
			_, _ = w.Write(make([]byte, 2<<20))
		}
	})
	b.put("pay", endpoint("", url+"/{how}"))
	b.fails("pay", `{"how":"refuse"}`, failure{tools.CodeFailed, "401 Unauthorized: bad key [redacted]", false})
	b.fails("pay", `{"how":"proxy"}`, failure{tools.CodeFailed, "504", true})
	b.fails("pay", `{"how":"paid"}`, failure{tools.CodeFailed, "redirected to a result that answered 401", true})
	b.fails("pay", `{"how":"flood"}`, failure{tools.CodeLimit, "more than 1 MiB", true})

	b.gives("pay", `{"how":"well"}`, "null") // would leave a connection that Go resends on
	b.fails("pay", `{"how":"drop"}`, failure{tools.CodeFailed, "lost its connection", true})
	if drops.Load() != 1 {
		t.Errorf("a call that is not idempotent was sent %d times", drops.Load())
	}

	slow := endpoint("", url+"/hang")
	slow.Timeout = "1s"
	b.put("pay", slow)
	b.fails("pay", `{}`, failure{tools.CodeLimit, "timeout of 1s", true})

	gone := httptest.NewServer(nil)
	gone.Close()
	b.put("pay", endpoint("", gone.URL))
	b.fails("pay", `{}`, failure{tools.CodeUnavailable, "cannot be reached", false})
}
