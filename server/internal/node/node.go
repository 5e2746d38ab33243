// Package node puts the server together from its parts, and runs it.
package node

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/assets"
	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/console"
	"github.com/stepwell-run/stepwell/server/internal/demo"
	"github.com/stepwell-run/stepwell/server/internal/doctor"
	"github.com/stepwell-run/stepwell/server/internal/insight"
	"github.com/stepwell-run/stepwell/server/internal/mcp"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/sso"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/telemetry"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
	"github.com/stepwell-run/stepwell/server/internal/work"
	"github.com/stepwell-run/stepwell/static"
)

// Node is one running server.
type Node struct {
	Config
	lifecycle
	Address Address

	DB   *store.Store
	Bus  bus.Bus
	Box  *auth.Box
	Auth *auth.Service
	API  *api.API

	Catalog  *catalog.Catalog
	Receipts *receipts.Ledger
	Insight  *insight.Observer
	Pages    *pages.Hub
	Models   *models.Profiles
	Tools    *tools.Service
	MCP      *mcp.Server

	Runs      *runs.Engine
	PageSteps *pagestep.Driver
	Assistant *assistant.Service
	Work      *work.Items
	Triggers  *triggers.Service
	Webhooks  *webhooks.Service

	doctor *doctor.Doctor
	// Each of these is nil unless it is turned on.
	sso     *sso.Provider
	metrics *telemetry.Metrics
	tracer  *telemetry.Tracer
}

func (n *Node) wire(ctx context.Context, mux *http.ServeMux) error {
	if err := n.openData(ctx); err != nil {
		return err
	}
	n.API = api.New(api.Config{Auth: n.Auth, Log: n.Log, Version: n.Version, Prefix: n.Address.Prefix, Stopping: n.stopping})
	if err := n.startServices(ctx); err != nil {
		return err
	}
	if err := n.startOperations(); err != nil {
		return err
	}
	return n.mount(ctx, mux)
}

// startServices makes each service after those it uses, and adds its routes.
func (n *Node) startServices(ctx context.Context) error {
	n.API.Tokens()
	n.API.Apps()
	n.API.AgentTokens()

	n.Catalog = catalog.New(n.DB, n.Bus)
	n.onClose(n.Catalog.Close)
	n.API.Flows(n.Catalog)
	n.API.Agents(n.Catalog)
	n.API.Entries(n.Catalog)

	n.Receipts = receipts.NewLedger(n.DB, n.Bus)
	n.Insight = insight.New(insight.Config{DB: n.DB, Catalog: n.Catalog, Receipts: n.Receipts, Log: n.Log})
	n.onClose(n.Insight.Close)
	n.Pages = pages.NewHub(pages.Config{Observer: n.Insight, Auth: n.Auth, Receipts: n.Receipts, Bus: n.Bus, Log: n.Log, HostedFlows: n.Catalog.HostedFlows})
	n.onClose(n.Pages.Close)
	n.API.Receipts(n.Receipts)
	n.API.Pages(n.Pages)

	if err := n.startModelsAndTools(); err != nil {
		return err
	}
	return n.startRuns(ctx)
}

func (n *Node) mount(ctx context.Context, mux *http.ServeMux) error {
	files, err := assets.New(static.Files)
	if err != nil {
		return err
	}
	files.MountRuntime(mux)
	n.mountHealth(mux)
	mux.Handle("GET "+wire.Path, n.Pages)
	mux.Handle("POST "+triggers.HookPath+"{name}", n.Triggers.Hook(n.API.WriteError))
	mux.Handle("/api/", n.API)
	n.mountMCP(mux)
	mux.Handle("/openapi.json", n.API)
	if err := n.mountConsole(mux, files); err != nil {
		return err
	}
	if !n.Demo {
		return nil
	}
	origins := []string{n.Address.Origin, localOrigin("127.0.0.1", n.listener), localOrigin("localhost", n.listener)}
	desk := &demo.Demo{Auth: n.Auth, Files: files, Origins: origins, Prefix: n.Address.Prefix, WriteError: n.API.WriteError}
	if err := desk.Mount(ctx, mux); err != nil {
		return err
	}
	return n.loadExamples(ctx)
}

func (n *Node) mountConsole(mux *http.ServeMux, files *assets.Files) error {
	c := &console.Console{
		Catalog: n.Catalog, Runs: n.Runs, Models: n.Models, Tools: n.Tools,
		Insight: n.Insight, Assistant: n.Assistant, Work: n.Work,
		Auth: n.Auth, Receipts: n.Receipts, Pages: n.Pages, Bus: n.Bus, Files: files, Log: n.Log,
		Triggers: n.Triggers, Webhooks: n.Webhooks, SSO: n.sso,
		Origin: n.Address.Origin, Prefix: n.Address.Prefix, Demo: n.Demo, Stopping: n.stopping,
	}
	handler, err := c.Handler()
	mux.Handle("/", handler)
	return err
}
