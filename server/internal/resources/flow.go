package resources

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

const firstVersion = "1.0.0"

type flowSpec struct {
	Kind string `json:"kind"`
	flows.Flow
	Version string `json:"version,omitempty" format:"semver"`
}

// MarshalJSON puts the version beside the name, where a reader looks for it.
func (f *flowSpec) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		header
		Version     string           `json:"version,omitempty"`
		Description string           `json:"description,omitempty"`
		Definition  flows.Definition `json:"definition"`
	}{header{f.Kind, f.Name}, f.Version, f.Description, f.Definition})
}

func (f *flowSpec) finish(opener) error {
	if strings.HasPrefix(f.Name, flows.SystemPrefix) {
		return problemAt("name", "starts with %q, which is kept for the flows that Stepwell manages; use another", flows.SystemPrefix)
	}
	return nil
}

func (f *flowSpec) uses() []flows.Use {
	uses := f.Definition.Uses()
	for i := range uses {
		uses[i].Path = flows.Join("definition", uses[i].Path)
	}
	return uses
}

// does reports whether two flows differ at most in their canvas positions.
func (f *flowSpec) does(other flows.Flow) bool {
	return f.Description == other.Description && f.Definition.Hash() == other.Definition.Hash()
}

// version returns a published version as a document, or nil if there is none.
func (s Server) version(ctx context.Context, ref flows.FlowRef) (*flowSpec, error) {
	var v catalog.FlowVersion
	if ref.Version == "" {
		return nil, nil
	}
	if exists, err := s.find(ctx, "/api/flows/"+ref.FlowID+"/versions/"+ref.Version, &v); !exists {
		return nil, err
	}
	return &flowSpec{"Flow", flows.Flow{Name: v.FlowID, Description: v.Description, Definition: v.Definition}, v.Version}, nil
}

func (f *flowSpec) plan(ctx context.Context, p *planner, r *Resource) (steps []step, err error) {
	d := p.draft(r)
	if d.ETag == "" {
		if _, err := p.server.find(ctx, r.path, &d.FlowRecord); err != nil {
			return nil, err
		}
	}
	exists := d.ID != ""
	same := exists && equal(d.Flow, f.Flow)
	if p.KeepExisting && exists && (!same || d.LatestVersion != "") {
		return nil, nil
	}
	switch {
	case same || r.superseded:
	case exists:
		steps = append(steps, d.save("updated", f.Flow))
	default:
		steps = append(steps, d.save("created", f.Flow))
	}
	if !p.Publish {
		return steps, nil
	}
	release, err := f.planRelease(ctx, p, r, d)
	return append(steps, release...), err
}

// planRelease makes the document's content a version, and the active one unless it is superseded.
func (f *flowSpec) planRelease(ctx context.Context, p *planner, r *Resource, d *draft) ([]step, error) {
	published, err := p.server.version(ctx, flows.FlowRef{FlowID: f.Name, Version: cmp.Or(f.Version, d.ActiveVersion)})
	switch {
	case err != nil:
		return nil, err
	case published == nil && r.superseded:
		return d.publishAside(f), nil
	case published == nil || f.Version == "" && !f.does(published.Flow):
		return []step{d.publish(cmp.Or(f.Version, d.next()), true)}, nil
	case !f.does(published.Flow):
		return nil, problemAt("version", "%s is published already with other content, and a version never changes; write %s", f.Version, d.next())
	case published.Version == d.ActiveVersion || r.superseded:
		return nil, nil
	}
	return []step{request("activated "+f.Version, http.MethodPut, r.path+"/active", map[string]string{"version": f.Version})}, nil
}

// A draft follows a flow on the server through the steps that change it. Until one
// of them saves it, they send the ETag that was read, so that nobody's edit is lost
// or published by accident.
type draft struct {
	catalog.FlowRecord
	path string
}

// draft is shared by the documents of one flow.
func (p *planner) draft(r *Resource) *draft {
	if p.drafts[r.Name] == nil {
		p.drafts[r.Name] = &draft{path: r.path}
	}
	return p.drafts[r.Name]
}

func (d *draft) next() string {
	latest, err := semver.StrictNewVersion(d.LatestVersion)
	if err != nil {
		return firstVersion
	}
	return latest.IncPatch().String()
}

func (d *draft) save(outcome string, flow flows.Flow) step {
	s := request(outcome, http.MethodPost, "/api/flows", flow)
	if d.ETag != "" {
		s = request(outcome, http.MethodPut, d.path, map[string]any{"description": flow.Description, "definition": flow.Definition})
	}
	s.ifMatch, d.Flow, d.ETag = d.ETag, flow, "*"
	return s
}

func (d *draft) publish(version string, activate bool) step {
	s := request("published "+version, http.MethodPost, d.path+"/versions", catalog.Release{Version: version, Activate: &activate})
	s.ifMatch = d.ETag
	return s
}

// publishAside adds an older version. Only a draft can be published, so it borrows the draft and puts it back.
func (d *draft) publishAside(f *flowSpec) []step {
	before := d.Flow
	steps := []step{d.save("", f.Flow), d.publish(f.Version, false)}
	if steps[1].outcome = "published"; before.Name != "" {
		steps = append(steps, d.save("", before))
	}
	return steps
}

// exportFlows gives each flow's active version, or its draft if it has none.
func exportFlows(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(f catalog.FlowRecord) string { return f.Name }, func(h header, f catalog.FlowRecord) (spec, error) {
		active, err := e.server.version(ctx, flows.FlowRef{FlowID: f.Name, Version: f.ActiveVersion})
		if active == nil || active.does(f.Flow) {
			return &flowSpec{h.Kind, f.Flow, f.ActiveVersion}, err
		}
		e.note(h, "this is the active version, %s; the draft has changes that are left out", f.ActiveVersion)
		return active, nil
	})
}
