// Package demo serves the sample order desk and hands out its page tokens.
package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/stepwell-run/stepwell/server/internal/assets"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// User is who every visitor to the demo is.
var User = auth.Subject{App: "demo", User: "demo-user"}

// Demo is the demo of one server.
type Demo struct {
	Auth  *auth.Service
	Files *assets.Files
	// Origins are the server's own, and Prefix is the path of its public URL.
	Origins    []string
	Prefix     string
	WriteError func(http.ResponseWriter, error)
}

// Mount registers the demo app, keeping origins that were added to it, and adds
// the routes under /demo/.
func (d *Demo) Mount(ctx context.Context, mux *http.ServeMux) error {
	app, err := d.Auth.App(ctx, User.App)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	origins := append(slices.Clone(d.Origins), app.Origins...)
	if _, err := d.Auth.PutApp(auth.With(ctx, auth.System), User.App, origins[:min(len(origins), auth.MaxOrigins)]); err != nil {
		return err
	}
	mux.Handle("GET /demo", http.RedirectHandler(d.Prefix+"/demo/", http.StatusFound))
	mux.HandleFunc("GET /demo/{file...}", func(w http.ResponseWriter, r *http.Request) {
		d.Files.Serve(w, r, "demo/"+cmp.Or(r.PathValue("file"), "index.html"), assets.Revalidate)
	})
	mux.HandleFunc("POST /demo/token", d.token)
	return nil
}

func (d *Demo) token(w http.ResponseWriter, r *http.Request) {
	if !d.fromOwnPage(r) {
		d.WriteError(w, fault.New(fault.Forbidden, "demo tokens go only to pages served from %s", d.Origins[0]))
		return
	}
	issued, err := d.Auth.Mint(auth.With(r.Context(), auth.System), auth.KindPage, User, 0)
	if err != nil {
		d.WriteError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	_ = json.NewEncoder(w).Encode(map[string]any{"token": issued.Secret, "expiresAt": issued.ExpiresAt})
}

// fromOwnPage compares names and not only sites, so it also refuses a page whose
// own name was made to resolve to this machine.
func (d *Demo) fromOwnPage(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		return slices.Contains(d.Origins, origin)
	}
	return slices.ContainsFunc(d.Origins, func(origin string) bool {
		u, err := url.Parse(origin)
		return err == nil && u.Host == r.Host
	})
}
