// Package api is the HTTP API. Each resource has a file with a method that adds
// its routes through [Route]; the OpenAPI document is made from those routes.
package api

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// Config is what every route needs.
type Config struct {
	Auth    *auth.Service
	Log     *slog.Logger
	Version string
	// Prefix is the path of the public URL, without a final slash.
	Prefix string
	// Stopping ends when the server starts to shut down.
	Stopping context.Context
}

// API routes requests under /api, and serves /openapi.json.
type API struct {
	Config
	huma huma.API
	mux  *http.ServeMux
}

// huma keeps these settings in package variables.
func init() {
	huma.DefaultArrayNullable = false
	huma.ValidateStrictCasing = true
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		return requestProblem(nil, status, message, causes...)
	}
	huma.NewErrorWithContext = requestProblem
}

// New returns an API that has no routes yet.
func New(config Config) *API {
	a := &API{Config: config, mux: http.NewServeMux()}
	a.huma = humago.New(a.mux, huma.Config{
		OpenAPI:                      document(config),
		Formats:                      map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
		RejectUnknownQueryParameters: true,
	})
	a.mux.HandleFunc("GET /openapi.json", a.serveDocument())
	a.mux.HandleFunc("/", a.noRoute)
	return a
}

// OpenAPI returns the document, for routes whose schemas are not made from Go types.
func (a *API) OpenAPI() *huma.OpenAPI { return a.huma.OpenAPI() }

// ServeHTTP lets any origin call. That is safe because the API takes bearer
// tokens and never cookies; a page token's origin is checked with the token.
func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	if r.Header.Get("Origin") != "" {
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Access-Control-Expose-Headers", "ETag, Location, Retry-After")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Idempotency-Key, If-Match, If-None-Match, Last-Event-ID")
			header.Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	a.mux.ServeHTTP(w, r)
}

func document(config Config) *huma.OpenAPI {
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info: &huma.Info{
			Title:       "Stepwell",
			Version:     config.Version,
			Description: "Hosts flows, runs agents durably, and keeps the receipts of what they did in your pages.",
			License:     &huma.License{Name: "Apache-2.0", Identifier: "Apache-2.0"},
		},
		Servers: []*huma.Server{{URL: cmp.Or(config.Prefix, "/")}},
		Components: &huma.Components{
			Schemas:         huma.NewMapRegistry("#/components/schemas/", schemaNamer()),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}
}

// schemaNamer puts its package's name before a type whose own name is taken.
func schemaNamer() func(reflect.Type, string) string {
	owners := map[string]reflect.Type{}
	return func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || t.Name() == "" {
			return name
		}
		if owner, taken := owners[name]; taken && owner != t {
			pkg := path.Base(t.PkgPath())
			return strings.ToUpper(pkg[:1]) + pkg[1:] + name
		}
		owners[name] = t
		return name
	}
}
