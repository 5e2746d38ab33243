package templates

import (
	"context"
	"slices"
	"time"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
)

// Tab is a connected tab.
type Tab struct {
	ID, Connection    string
	App, Tenant, User string
	wire.Place
	ConnectedAt time.Time
	Catalogue   page.Catalogue
}

// TabList is one page of connected tabs.
type TabList struct {
	App, User string // the filters
	Tabs      []Tab
	Total     int
	// Paged is set past the first page, and Next is the cursor of the one after.
	Paged bool
	Next  string
}

func (t Tab) link(ctx context.Context) templ.SafeURL {
	return href(ctx, "/pages/tab", "app", t.App, "tenant", t.Tenant, "user", t.User, "id", t.ID)
}

// tools returns the tab's flows, or its plain actions.
func (t Tab) tools(flows bool) []page.Tool {
	return slices.DeleteFunc(slices.Clone(t.Catalogue.Tools), func(tool page.Tool) bool { return (tool.Flow != nil) != flows })
}

func (t Tab) focus() (tone, string) {
	if t.Focused {
		return good, "In front"
	}
	return neutral, "Background"
}

func paramNames(tool page.Tool) []string {
	properties, _ := tool.InputSchema["properties"].(map[string]any)
	return page.SortedKeys(properties)
}
