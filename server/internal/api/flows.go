package api

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

type flowRoutes struct {
	*API
	catalog *catalog.Catalog
}

// Flows adds the routes of flows and their versions.
func (a *API) Flows(c *catalog.Catalog) {
	const tag, one = "Flows", "/api/flows/{id}"
	h := flowRoutes{a, c}
	Route(a, Op{ID: "listFlows", Method: http.MethodGet, Path: "/api/flows", Tag: tag, Summary: "List flows", Role: auth.Viewer}, h.list)
	Route(a, Op{ID: "createFlow", Method: http.MethodPost, Path: "/api/flows", Tag: tag, Summary: "Create a flow as a draft", Role: auth.Editor,
		Status: http.StatusCreated, Adjust: authoredBody[flows.Flow](a)}, h.create)
	Route(a, Op{ID: "getFlow", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a flow's draft", Role: auth.Viewer}, h.get)
	Route(a, Op{ID: "updateFlow", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Replace a flow's draft", Role: auth.Editor,
		Description: "If-Match is required.", Adjust: authoredBody[FlowChange](a)}, h.update)
	Route(a, Op{ID: "deleteFlow", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Delete a flow and its versions", Role: auth.Editor,
		Description: "It is refused while another flow, an agent, an entry or a live run uses the flow."}, h.delete)
	Route(a, Op{ID: "listFlowVersions", Method: http.MethodGet, Path: one + "/versions", Tag: tag, Summary: "List a flow's versions, lowest first", Role: auth.Viewer}, h.versions)
	Route(a, Op{ID: "publishFlow", Method: http.MethodPost, Path: one + "/versions", Tag: tag, Summary: "Publish the draft as a version", Role: auth.Editor,
		Status: http.StatusCreated}, h.publish)
	Route(a, Op{ID: "getFlowVersion", Method: http.MethodGet, Path: one + "/versions/{version}", Tag: tag, Summary: "Get a version", Role: auth.Viewer}, h.version)
	Route(a, Op{ID: "activateFlowVersion", Method: http.MethodPut, Path: one + "/active", Tag: tag, Summary: "Activate a version, or roll back to one", Role: auth.Editor}, h.activate)
	a.discriminate(flows.Definition{}, flows.Node{}, flows.Pattern{}, flows.Target{})
}

// FlowPath is embedded in the input of a route about one flow.
type FlowPath struct {
	ID string `path:"id"`
}

// Conditional is embedded in the input of a route that changes a flow.
type Conditional struct {
	IfMatch string `header:"If-Match" doc:"The draft's ETag as you last saw it."`
}

// FlowChange documents the body that replaces a draft.
type FlowChange struct {
	Name        string           `json:"name,omitempty" doc:"If given, it must be the flow's id."`
	Description string           `json:"description,omitempty" maxLength:"4000"`
	Definition  flows.Definition `json:"definition"`
}

type taggedFlow struct {
	ETag     string `header:"ETag"`
	Location string `header:"Location"`
	Body     catalog.FlowRecord
}

func tagged(flow catalog.FlowRecord, err error) (*taggedFlow, error) {
	return &taggedFlow{ETag: flow.ETag, Body: flow}, err
}

func (h flowRoutes) list(ctx context.Context, in *struct {
	Paging
	System bool       `query:"system" doc:"Include the flows that Stepwell manages."`
	Kind   flows.Kind `query:"flowKind" enum:"direct,routing,workflow,orchestration,composite,page"`
	Search string     `query:"search" maxLength:"200" doc:"Text in the name or the description."`
}) (*JSON[List[catalog.FlowRecord]], error) {
	return sizedList(in.Paging, func(flow catalog.FlowRecord) string { return flow.ID }, func(after string, limit int) ([]catalog.FlowRecord, error) {
		return h.catalog.Flows(ctx, catalog.FlowFilter{System: in.System, Kind: in.Kind, Search: in.Search}, after, limit)
	})
}

func (h flowRoutes) create(ctx context.Context, in *JSON[authoredJSON]) (*taggedFlow, error) {
	flow, err := decodeAuthored[flows.Flow](in.Body)
	if err != nil {
		return nil, err
	}
	created, err := tagged(h.catalog.CreateFlow(ctx, flow))
	created.Location = h.Prefix + "/api/flows/" + flow.Name
	return created, err
}

func (h flowRoutes) get(ctx context.Context, in *FlowPath) (*taggedFlow, error) {
	return tagged(h.catalog.Flow(ctx, in.ID))
}

func (h flowRoutes) update(ctx context.Context, in *struct {
	FlowPath
	Conditional
	Body authoredJSON
}) (*taggedFlow, error) {
	body := in.Body
	if doc := gjson.ParseBytes(body); doc.IsObject() && !doc.Get("name").Exists() {
		body, _ = sjson.SetBytes(body, "name", in.ID) // fails only for a bad path
	}
	flow, err := decodeAuthored[flows.Flow](body)
	if err != nil {
		return nil, err
	}
	if flow.Name != in.ID {
		return nil, fault.Fields{{Path: "name", Message: "is not the id in the path; a flow cannot be renamed, so create another"}}.Err("the request has 1 problem")
	}
	return tagged(h.catalog.UpdateFlow(ctx, flow, in.IfMatch))
}

func (h flowRoutes) delete(ctx context.Context, in *struct {
	FlowPath
	Conditional
}) (*struct{}, error) {
	return nil, h.catalog.DeleteFlow(ctx, in.ID, in.IfMatch)
}

func (h flowRoutes) versions(ctx context.Context, in *struct {
	FlowPath
	Paging
}) (*JSON[List[catalog.FlowVersion]], error) {
	left, err := h.catalog.Stamps(ctx, in.ID, in.After())
	if err != nil {
		return nil, err
	}
	return sizedList(in.Paging, func(v catalog.FlowVersion) string { return v.Version }, func(_ string, limit int) (_ []catalog.FlowVersion, err error) {
		versions := make([]catalog.FlowVersion, min(limit, len(left)))
		for i := 0; i < len(versions) && err == nil; i++ {
			versions[i], err = h.catalog.Version(ctx, in.ID, left[i].Version.Original())
		}
		left = left[len(versions):]
		return versions, err
	})
}

type createdVersion struct {
	Location string `header:"Location"`
	Body     catalog.FlowVersion
}

func (h flowRoutes) publish(ctx context.Context, in *struct {
	FlowPath
	Conditional
	Body catalog.Release
}) (*createdVersion, error) {
	version, err := h.catalog.Publish(ctx, in.ID, in.Body, in.IfMatch)
	return &createdVersion{h.Prefix + "/api/flows/" + version.FlowID + "/versions/" + version.Version, version}, err
}

func (h flowRoutes) version(ctx context.Context, in *struct {
	FlowPath
	Version string `path:"version"`
}) (*JSON[catalog.FlowVersion], error) {
	return Reply(h.catalog.Version(ctx, in.ID, in.Version))
}

type activation struct {
	Version string `json:"version" example:"1.0.0"`
}

func (h flowRoutes) activate(ctx context.Context, in *struct {
	FlowPath
	Body activation
}) (*taggedFlow, error) {
	return tagged(h.catalog.Activate(ctx, in.ID, in.Body.Version))
}
