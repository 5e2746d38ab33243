// Package auth says who is calling and what they may do: roles, tokens, apps, the
// audit record, and the key that protects stored secrets.
package auth

import (
	"context"
	"net/url"
	"slices"
)

// Role is what the holder of an API token may do.
type Role string

// Each of the first four roles includes those before it. Minter stands apart.
const (
	Viewer   Role = "viewer"   // reads
	Operator Role = "operator" // runs, answers, cancels
	Editor   Role = "editor"   // authors flows, agents and entries
	Admin    Role = "admin"    // manages tokens, apps, models and tools
	Minter   Role = "minter"   // issues one app's page and agent tokens, and nothing else
)

var ladder = []Role{Viewer, Operator, Editor, Admin}

// Roles lists every role.
var Roles = []Role{Viewer, Operator, Editor, Admin, Minter}

// Kind is what a token is for. A token works nowhere else.
type Kind string

// The kinds of token.
const (
	KindAPI     Kind = "api"     // a role, for people and programs
	KindPage    Kind = "page"    // one user of one app, from the app's origins
	KindAgent   Kind = "agent"   // the same reach, for that user's own agent
	KindSession Kind = "session" // a console cookie
	KindSignIn  Kind = "signin"  // a link that starts one console session
)

// Subject is one user of one app, on whose behalf work is done.
type Subject struct {
	App    string `json:"app" minLength:"1" maxLength:"64"`
	Tenant string `json:"tenant,omitempty" maxLength:"256"`
	User   string `json:"user" minLength:"1" maxLength:"256"`
}

// String returns app/user or app/tenant/user. No two subjects give the same text.
func (s Subject) String() string {
	if s.Tenant == "" {
		return url.PathEscape(s.App) + "/" + url.PathEscape(s.User)
	}
	return url.PathEscape(s.App) + "/" + url.PathEscape(s.Tenant) + "/" + url.PathEscape(s.User)
}

// Principal is an authenticated caller. The zero value may do nothing.
type Principal struct {
	TokenID string
	Name    string
	Kind    Kind
	Role    Role    // empty for page and agent tokens
	Scope   Scope   // of an agent token
	Subject Subject // of a page or agent token; a minter has only App
	// ThroughAgent is set when an outside agent holds the token, whatever its kind.
	ThroughAgent bool
}

// System is the server acting by itself, or a command run on its data folder.
var System = Principal{Name: "system", Kind: KindAPI, Role: Admin}

// String names the principal in records: a token's name, or user:SUBJECT or
// agent:SUBJECT. Token names hold no colon, so the forms cannot be confused.
func (p Principal) String() string {
	switch p.Kind {
	case KindPage:
		return "user:" + p.Subject.String()
	case KindAgent:
		return "agent:" + p.Subject.String()
	}
	return p.Name
}

// Can reports whether the principal's role includes need.
func (p Principal) Can(need Role) bool {
	if need == Minter {
		return p.Role == Minter || p.Role == Admin
	}
	needed := slices.Index(ladder, need)
	return needed >= 0 && slices.Index(ladder, p.Role) >= needed
}

// Scoped reports whether the principal is confined to its own Subject.
func (p Principal) Scoped() bool {
	return p.Kind == KindPage || p.Kind == KindAgent
}

// Reaches reports whether the principal may see what belongs to s.
func (p Principal) Reaches(s Subject) bool {
	if p.Scoped() {
		return p.Subject == s
	}
	return p.Can(Viewer)
}

type principalKey struct{}

// With returns a context whose work is done by p.
func With(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// From returns the context's principal, or the zero Principal.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}
