// Package templates renders the console's pages. Each page takes a view that is
// ready to show, and finds what all pages share in the context's [Frame].
package templates

import (
	"context"
	"net/url"

	"github.com/a-h/templ"
)

// Frame is what surrounds every page.
type Frame struct {
	// Origin and Prefix make up the server's public URL.
	Origin, Prefix string
	// User and Role are empty before sign-in.
	User, Role   string
	Demo         bool
	SingleSignOn bool
	// Can reports whether the reader has at least a role, and Opens whether they may open a path.
	Can, Opens func(string) bool
	// AssetVersion gives a digest of one of the console's static files.
	AssetVersion func(name string) string
}

type frameKey struct{}

// WithFrame returns the context in which to render a page.
func WithFrame(ctx context.Context, f Frame) context.Context {
	return context.WithValue(ctx, frameKey{}, f)
}

func frame(ctx context.Context) Frame {
	f, _ := ctx.Value(frameKey{}).(Frame)
	return f
}

// href returns the link to a console path. Query holds pairs of name and value,
// of which those with an empty value are left out.
func href(ctx context.Context, path string, query ...string) templ.SafeURL {
	values := url.Values{}
	for i := 0; i < len(query); i += 2 {
		if query[i+1] != "" {
			values.Set(query[i], query[i+1])
		}
	}
	link := url.URL{Path: frame(ctx).Prefix + path, RawQuery: values.Encode()}
	return templ.URL(link.String())
}

func asset(ctx context.Context, name string) string {
	return string(href(ctx, "/assets/"+name, "v", frame(ctx).AssetVersion(name)))
}

// tone is one of the four status colours, or none.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	warn    tone = "warn"
	busy    tone = "busy"
	neutral tone = "neutral"
)

// Icons are paths on a 16 by 16 grid.
const (
	iconReceipt = "M3.5 1.75h9v12.5l-2.25-1.5L8 14.25l-2.25-1.5-2.25 1.5zM6 5.25h4M6 8.25h4"
	iconWindow  = "M3.25 2.75h9.5a1.5 1.5 0 0 1 1.5 1.5v7.5a1.5 1.5 0 0 1-1.5 1.5h-9.5a1.5 1.5 0 0 1-1.5-1.5v-7.5a1.5 1.5 0 0 1 1.5-1.5zM1.75 6h12.5"
	iconPlay    = "M4.5 2.75v10.5L13 8z"
	iconBraces  = "M5.5 2.5c-3 0 0 5.5-3.25 5.5C5.5 8 2.5 13.5 5.5 13.5M10.5 2.5c3 0 0 5.5 3.25 5.5-3.25 0-.25 5.5-3.25 5.5"
	iconLeave   = "M6.5 2.5h-3a1 1 0 0 0-1 1v9a1 1 0 0 0 1 1h3M10.5 5l3 3-3 3M13.5 8H6"
	iconCheck   = "M3.75 8.5 6.75 11.25 12.25 5"
	iconCross   = "M4.75 4.75l6.5 6.5M11.25 4.75l-6.5 6.5"
	iconDash    = "M4.5 8h7"
)
