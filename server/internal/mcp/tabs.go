package mcp

import (
	"context"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

var (
	errNoUser = fault.New(fault.Forbidden, "an API token is nobody's, so it reaches no page, only the flows that are listed as tools; pages need a person's agent token")
	errNoTab  = fault.New(fault.Unavailable, "the person has no tab of the app open, so nothing was done; ask them to open it and sign in")
)

type otherTab struct {
	ID    string `json:"id"`
	URL   string `json:"url"`
	Title string `json:"title"`
}

// tabs returns the caller's tabs that have said what they offer, the last used first.
func (x *exchange) tabs() []pages.Tab {
	if !x.caller.Scoped() {
		return nil
	}
	return slices.DeleteFunc(x.Pages.TabsOf(x.caller.Subject), func(tab pages.Tab) bool { return tab.Catalogue.Tools == nil })
}

// findTab returns the tab that the caller named, or else the best one for action.
// With none it waits a little, in case the page is loading.
func (c *call) findTab(ctx context.Context, action string) (pages.Tab, error) {
	if !c.caller.Scoped() {
		return pages.Tab{}, errNoUser
	}
	news, cancel := c.watchTabs()
	defer cancel()
	for over := time.After(c.TabGrace); ; {
		tabs := slices.DeleteFunc(c.tabs(), func(tab pages.Tab) bool { return c.tab != "" && tab.ID != c.tab })
		// A tab that has just connected has not said yet what it offers.
		if slices.ContainsFunc(tabs, func(tab pages.Tab) bool { return action == "" || len(tab.Catalogue.Tools) > 0 }) {
			return bestFor(action, tabs), nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return pages.Tab{}, errNoTab
		case <-over:
			if len(tabs) > 0 {
				return bestFor(action, tabs), nil
			}
			if c.tab != "" {
				return pages.Tab{}, fault.New(fault.NotFound, "the person has no tab %.100q open; describe_page lists their tabs", c.tab)
			}
			return pages.Tab{}, errNoTab
		}
	}
}

// bestFor prefers a tab that offers action now to one that has declared it. Any
// other will at least say what it has in its place.
func bestFor(action string, tabs []pages.Tab) pages.Tab {
	best := slices.IndexFunc(tabs, func(tab pages.Tab) bool { return tab.Catalogue.Offers(action) })
	if best < 0 {
		best = slices.IndexFunc(tabs, func(tab pages.Tab) bool { return riskOf(action, tab) != "" })
	}
	return tabs[max(best, 0)]
}

// riskOf is empty for an action that the tab has not declared.
func riskOf(action string, tab pages.Tab) page.Risk {
	name, _ := page.SplitID(action)
	for _, tool := range tab.Catalogue.Tools {
		if tool.ID == name && name != page.ResumeAction { // that one's risk is the handle's
			return tool.Kind
		}
	}
	return ""
}

func (c *call) describePage(ctx context.Context, a fixedArguments) (outcome, error) {
	tab, err := c.findTab(ctx, "")
	if err != nil {
		return outcome{}, err
	}
	description, err := c.Pages.Describe(ctx, tab, a.Query)
	if err != nil {
		return outcome{}, err
	}
	seen := &foreign{Tab: tab.ID, Page: &description}
	for _, other := range c.tabs() {
		if other.ID != tab.ID {
			seen.OtherTabs = append(seen.OtherTabs, otherTab{other.ID, other.URL, other.Title})
		}
	}
	return outcome{Status: runs.Succeeded, Untrusted: seen}, nil
}
