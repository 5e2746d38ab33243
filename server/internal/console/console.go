// Package console serves the pages that operators use. It calls the same services
// as the API, and package templates renders what they return.
package console

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/assets"
	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/insight"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/sso"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
	"github.com/stepwell-run/stepwell/server/internal/work"
	"github.com/stepwell-run/stepwell/templates"
)

const (
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	pageSize       = 50
	maxSignInBytes = 64 << 10
)

// Console holds what the pages need.
type Console struct {
	Auth      *auth.Service
	Receipts  *receipts.Ledger
	Pages     *pages.Hub
	Catalog   *catalog.Catalog
	Runs      *runs.Engine
	Models    *models.Profiles
	Tools     *tools.Service
	Insight   *insight.Observer
	Work      *work.Items
	Assistant *assistant.Service
	Bus       bus.Bus
	Files     *assets.Files
	Log       *slog.Logger
	Triggers  *triggers.Service
	Webhooks  *webhooks.Service
	SSO       *sso.Provider // nil if there is none
	// Origin and Prefix make up the public URL.
	Origin, Prefix string
	Demo           bool
	// Stopping ends when the server starts to shut down.
	Stopping context.Context

	// Routes holds the role that each page and form needs, by pattern, once Handler has run.
	Routes map[string]auth.Role
	mux    *http.ServeMux
}

// Handler returns the console. It refuses any post that comes from another origin.
func (c *Console) Handler() (http.Handler, error) {
	mux := http.NewServeMux()
	c.mux, c.Routes = mux, map[string]auth.Role{}
	c.authoring()
	c.operating()
	c.triggerRoutes()
	c.singleSignOn()
	mux.HandleFunc("GET /signin", c.signInForm)
	mux.Handle("POST /signin", http.MaxBytesHandler(http.HandlerFunc(c.signInWithToken), maxSignInBytes))
	mux.HandleFunc("GET /signin/{secret}", c.signInWithLink)
	mux.HandleFunc("POST /signout", c.signOut)
	mux.HandleFunc("GET /assets/{name}", c.asset)
	mux.Handle("/", c.refuse(fault.New(fault.NotFound, "there is no page at this address")))

	forgery := http.NewCrossOriginProtection()
	forgery.SetDenyHandler(c.refuse(fault.New(fault.Forbidden, "the form was sent from another site, so nothing was done")))
	return forgery.Handler(mux), forgery.AddTrustedOrigin(c.Origin)
}

func (c *Console) render(w http.ResponseWriter, r *http.Request, status int, component templ.Component) {
	p := auth.From(r.Context())
	frame := templates.Frame{
		Origin: c.Origin, Prefix: c.Prefix, Demo: c.Demo, SingleSignOn: c.SSO != nil, User: p.Name, Role: string(p.Role),
		Can: func(role string) bool { return p.Can(auth.Role(role)) },
		Opens: func(path string) bool {
			_, pattern := c.mux.Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: path}})
			role, exists := c.Routes[pattern]
			return exists && p.Can(role)
		},
		AssetVersion: func(name string) string { return c.Files.Version("console/" + name) },
	}
	var html bytes.Buffer
	if err := component.Render(templates.WithFrame(context.WithoutCancel(r.Context()), frame), &html); err != nil {
		http.Error(w, fault.Public(c.Log, err).Message, http.StatusInternalServerError)
		return
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
}

func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	if errors.Is(err, context.Canceled) {
		return // the browser has gone
	}
	e := fault.Public(c.Log, err)
	status := api.Status(e.Code)
	c.render(w, r, status, templates.Failure(http.StatusText(status), e.Message))
}

func (c *Console) refuse(err error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { c.fail(w, r, err) }
}

// asset lets browsers keep a file for good when its link names its content.
func (c *Console) asset(w http.ResponseWriter, r *http.Request) {
	name, cache := "console/"+r.PathValue("name"), assets.Revalidate
	if r.URL.Query().Get("v") == c.Files.Version(name) {
		cache = assets.Immutable
	}
	c.Files.Serve(w, r, name, cache)
}
