// Package sso signs people in to the console through an OpenID Connect provider,
// by the authorization code flow with PKCE. It stores nothing: an attempt lives in
// a sealed cookie, so any node can finish it.
package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const (
	// CallbackPath follows the public URL in the redirect URI that the provider must know.
	CallbackPath = "/signin/oidc/callback"
	// AttemptLifetime is how long a person has at the provider.
	AttemptLifetime = 10 * time.Minute

	sealLabel = "oidc-attempt"
)

// Config names a provider, and says who gets which role.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for besides openid.
	Scopes []string
	// Claim holds the values that Roles map, such as groups.
	Claim string
	// Roles are written VALUE=ROLE.
	Roles []string
}

// Provider is safe for concurrent use.
type Provider struct {
	Config
	roles      map[string]auth.Role
	redirect   string
	box        *auth.Box
	log        *slog.Logger
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

// New returns nil if config names no provider. It does not reach the provider, so
// an outage there cannot keep a server from starting.
func New(config Config, publicURL string, box *auth.Box, log *slog.Logger) (*Provider, error) {
	if config.Issuer == "" && config.ClientID == "" && len(config.Roles) == 0 {
		return nil, nil
	}
	if u, err := url.Parse(config.Issuer); err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !auth.IsLoopback(u.Hostname())) {
		return nil, errors.New("--oidc-issuer must be the provider's https URL, such as https://login.example.com")
	}
	if config.ClientID == "" || len(config.Roles) == 0 {
		return nil, errors.New("--oidc-issuer needs --oidc-client-id, and --oidc-role to say who may enter, such as --oidc-role platform-team=admin")
	}
	roles, err := parseRoles(config.Roles)
	client := &http.Client{Timeout: 15 * time.Second, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	return &Provider{Config: config, roles: roles, redirect: publicURL + CallbackPath, box: box, log: log, client: client}, err
}

// Check reads the provider's discovery document afresh.
func (p *Provider) Check(ctx context.Context) error {
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.Issuer)
	if err == nil {
		p.discovered.Store(found)
	}
	return err
}

func (p *Provider) oauth(ctx context.Context) (*oauth2.Config, error) {
	if p.discovered.Load() == nil {
		if err := p.Check(ctx); err != nil {
			return nil, p.failure(fault.Unavailable, "the identity provider cannot be reached", err)
		}
	}
	return &oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURL: p.redirect,
		Endpoint: p.discovered.Load().Endpoint(), Scopes: append([]string{oidc.ScopeOpenID}, p.Scopes...),
	}, nil
}

// failure keeps the cause for the log, since whoever sees the message is not signed in.
func (p *Provider) failure(code fault.Code, message string, cause error) error {
	p.log.Warn("a sign-in failed: "+message, "error", cause)
	return fault.New(code, "%s; the server's log has the cause", message)
}

type attempt struct {
	State, Nonce, Verifier, Next string
	Expires                      time.Time
}

// Begin returns where to send the browser, and a cookie value that Finish needs.
func (p *Provider) Begin(ctx context.Context, next string) (location, cookie string, err error) {
	config, err := p.oauth(ctx)
	if err != nil {
		return "", "", err
	}
	a := attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier(), next, time.Now().Add(AttemptLifetime)}
	plain, err := json.Marshal(a)
	return config.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), p.box.Seal(string(plain), sealLabel), err
}

// Person is someone whom the provider vouches for, and who has a role.
type Person struct {
	Name string
	Role auth.Role
	// Next is what Begin was given.
	Next string
}

// Finish takes the query with which the browser came back.
func (p *Provider) Finish(ctx context.Context, cookie string, query url.Values) (Person, error) {
	var a attempt
	plain, err := p.box.Open(cookie, sealLabel)
	if err != nil || json.Unmarshal([]byte(plain), &a) != nil || time.Now().After(a.Expires) ||
		subtle.ConstantTimeCompare([]byte(a.State), []byte(query.Get("state"))) != 1 {
		return Person{}, fault.New(fault.Unauthenticated, "this sign-in did not begin in this browser, or took too long; start again")
	}
	if query.Has("error") {
		return Person{}, fault.New(fault.Forbidden, "the identity provider refused: %.200s", cmp.Or(query.Get("error_description"), query.Get("error")))
	}
	claims, err := p.claims(oidc.ClientContext(ctx, p.client), a, query.Get("code"))
	if err != nil {
		return Person{}, p.failure(fault.Unauthenticated, "the identity provider's answer could not be verified", err)
	}
	person := Person{Name: nameOf(claims), Role: p.roleOf(claims), Next: a.Next}
	if person.Role == "" {
		return Person{}, fault.New(fault.Forbidden, "%s has no role here; ask an admin to map one of your %q values with --oidc-role", person.Name, p.Claim)
	}
	return person, nil
}

func (p *Provider) claims(ctx context.Context, a attempt, code string) (claims map[string]any, _ error) {
	config, err := p.oauth(ctx)
	if err != nil {
		return nil, err
	}
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		return nil, err
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := p.discovered.Load().Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, raw)
	if err != nil {
		return nil, err
	} else if id.Nonce != a.Nonce || id.Subject == "" {
		return nil, errors.New("the ID token has no subject, or belongs to another sign-in")
	}
	err = id.Claims(&claims)
	return claims, err
}
