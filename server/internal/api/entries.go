package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

// Entries adds the routes that author and publish entries.
func (a *API) Entries(c *catalog.Catalog) {
	const tag, one = "Entries", "/api/entries/{name}"
	Route(a, Op{ID: "listEntries", Method: http.MethodGet, Path: "/api/entries", Tag: tag, Summary: "List entries", Role: auth.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[catalog.EntryRecord]], error) {
			return sizedList(in.Paging, func(entry catalog.EntryRecord) string { return entry.Name },
				func(after string, limit int) ([]catalog.EntryRecord, error) { return c.Entries(ctx, after, limit) })
		})
	Route(a, Op{ID: "getEntry", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get an entry", Role: auth.Viewer},
		func(ctx context.Context, in *namePath) (*JSON[catalog.EntryRecord], error) {
			return Reply(c.Entry(ctx, in.Name))
		})
	Route(a, Op{ID: "putEntry", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Create or replace an entry's draft", Role: auth.Editor,
		Adjust: authoredBody[flows.Entry](a)}, putAuthored(c.PutEntry))
	Route(a, Op{ID: "publishEntry", Method: http.MethodPost, Path: one + "/publish", Tag: tag, Summary: "Open an entry's draft to submissions", Role: auth.Editor,
		Description: "An entry that is bound to an agent runs a system-managed direct flow, pinned to the agent's present generation."},
		func(ctx context.Context, in *namePath) (*JSON[catalog.EntryRecord], error) {
			return Reply(c.PublishEntry(ctx, in.Name))
		})
	Route(a, Op{ID: "deleteEntry", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Delete an entry", Role: auth.Editor},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, c.DeleteEntry(ctx, in.Name) })
	a.discriminate(flows.Field{})
}
