package auth

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newService(t *testing.T, dir string) (context.Context, *Service) {
	ctx, s := With(t.Context(), System), NewService(storetest.Open(t, dir), &bus.Local{})
	must(s.PutApp(ctx, "shop", []string{"https://shop.example"}))
	return ctx, s
}

func TestOriginsAreReadAsBrowsersSendThem(t *testing.T) {
	for text, want := range map[string]string{
		" HTTPS://Shop.Example:443/ ": "https://shop.example",
		"http://localhost:3000":       "http://localhost:3000",
		"http://localhost:443":        "http://localhost:443",
		"http://[0:0::1]:80":          "http://[::1]",
		"https://bücher.example":      "https://xn--bcher-kva.example",
		"http://my_app.test":          "http://my_app.test",
	} {
		if got, err := ParseOrigin(text); got != want {
			t.Errorf("%q gave %q (%v), want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"https://*.example":           "wildcard",
		"localhost:3000":              "write it like",
		"null":                        "write it like",
		"https://shop.example/orders": "write https://shop.example",
		"https://shop.example:99999":  "out of range",
	} {
		if _, err := ParseOrigin(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestAParsedOriginParsesToItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(http|HTTPS)://[a-zA-Zü][a-zA-Z0-9ü]{0,6}(\.[a-z]{1,4})?(:(80|443|0?[1-9][0-9]{0,3}))?/?`).Draw(t, "origin")
		once := must(ParseOrigin(text))
		if twice := must(ParseOrigin(once)); twice != once || once != strings.ToLower(once) {
			t.Fatalf("%q became %q, then %q", text, once, twice)
		}
	})
}

func TestEachSubjectHasItsOwnNameAndTokenOwner(t *testing.T) {
	subject := rapid.Custom(func(t *rapid.T) Subject {
		return Subject{"shop", rapid.StringMatching(`[a/%]{0,2}`).Draw(t, "tenant"), rapid.StringMatching(`[a/%]{1,3}`).Draw(t, "user")}
	})
	owner := func(s Subject) string {
		owner, _ := wire.TokenOwner(newSecret(Token{Kind: KindPage, App: s.App, Tenant: s.Tenant, User: s.User}))
		return owner
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := subject.Draw(t, "a"), subject.Draw(t, "b")
		if first := owner(a); first != owner(a) || (a == b) != (first == owner(b)) || (a == b) != (a.String() == b.String()) {
			t.Fatalf("%#v and %#v are confused", a, b)
		}
	})
}

func TestSecretsAreNeverStored(t *testing.T) {
	dir := t.TempDir()
	ctx, s := newService(t, dir)
	issued := must(s.CreateToken(ctx, NewToken{Role: Admin}))
	if err := s.db.Close(); err != nil {
		t.Fatal(err)
	}
	stored := string(must(os.ReadFile(filepath.Join(dir, "stepwell.db"))))
	if !strings.Contains(stored, issued.ID) || strings.Contains(stored, strings.TrimPrefix(issued.Secret, "sw_api_")) {
		t.Error("want the token's id in the file, and not its secret")
	}
}

func TestRevokingAUserLeavesOthers(t *testing.T) {
	ctx, s := newService(t, t.TempDir())
	ada := Subject{App: "shop", User: "ada"}
	page, agent := must(s.Mint(ctx, KindPage, ada, 0)), must(s.Mint(ctx, KindAgent, ada, 0))
	namesake := must(s.Mint(ctx, KindPage, Subject{"shop", "other", "ada"}, 0))
	if count := must(s.RevokeUser(ctx, ada)); count != 2 {
		t.Errorf("revoked %d, want 2", count)
	}
	for secret, want := range map[string]error{page.Secret: ErrRevoked, agent.Secret: ErrRevoked, namesake.Secret: nil, "": ErrUnknownToken} {
		if _, err := s.Authenticate(ctx, secret, KindPage, KindAgent); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", secret, err, want)
		}
	}
}

func TestASignInLinkWorksOnce(t *testing.T) {
	ctx, s := newService(t, t.TempDir())
	link := must(s.NewSignIn(ctx))
	if _, err := s.Authenticate(ctx, link.Secret, KindAPI, KindSession); err == nil {
		t.Error("the link works as a token")
	}
	var sessions atomic.Int32
	var browsers sync.WaitGroup
	for range 20 {
		browsers.Go(func() {
			if _, err := s.SignIn(ctx, link.Secret, KindSignIn); err == nil {
				sessions.Add(1)
			}
		})
	}
	if browsers.Wait(); sessions.Load() != 1 {
		t.Errorf("it started %d sessions", sessions.Load())
	}
}

func TestASessionDoesNotOutliveItsToken(t *testing.T) {
	ctx, s := newService(t, t.TempDir())
	token := must(s.CreateToken(ctx, NewToken{Role: Viewer, Lifetime: time.Hour}))
	if session := must(s.SignIn(ctx, token.Secret, KindAPI)); !session.ExpiresAt.Equal(token.ExpiresAt) || session.Role != Viewer {
		t.Errorf("got %+v from %+v", session.Token, token.Token)
	}
	minter := must(s.CreateToken(ctx, NewToken{Role: Minter, App: "shop"}))
	if _, err := s.SignIn(ctx, minter.Secret, KindAPI); err == nil {
		t.Error("a minter signed in")
	}
}

func TestABoxOpensOnlyWithItsKeyAndLabel(t *testing.T) {
	dir := t.TempDir()
	sealed := must(LoadBox(dir)).Seal("hunter2", "model:a")
	if plain := must(must(LoadBox(dir)).Open(sealed, "model:a")); plain != "hunter2" {
		t.Errorf("opened %q", plain)
	}
	if _, err := must(LoadBox(dir)).Open(sealed, "model:b"); err == nil {
		t.Error("it opened under another label")
	}
	if _, err := must(LoadBox(t.TempDir())).Open(sealed, "model:a"); !strings.Contains(fmt.Sprint(err), KeyFile) {
		t.Errorf("another key gave %v", err)
	}
	if mode := must(os.Stat(filepath.Join(dir, KeyFile))).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key file has mode %o", mode)
	}
}
