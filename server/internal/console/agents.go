package console

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/tools"
	"github.com/stepwell-run/stepwell/templates"
)

var agentKind = templates.ResourceKind{
	Section: "Agents", Noun: "agent", Path: "/agents", Role: string(auth.Editor),
	Lead:   "Instructions, a model and tools. Flows and entries put them to work.",
	Advice: "An agent needs only a name and its instructions.",
}

func (c *Console) agentList(r *http.Request) (templ.Component, error) {
	found, err := c.Catalog.Agents(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, agentKind, found, []string{"Model", "Tools", "Generation"}, func(a catalog.AgentRecord) templates.ResourceRow {
		return templates.ResourceRow{
			Name: a.Name, About: a.Description, Changed: a.UpdatedAt, Cells: []string{a.Model, strings.Join(a.Tools, ", "), strconv.Itoa(a.Generation)},
		}
	}), err
}

func (c *Console) agentSettings(r *http.Request) (settings, error) {
	profiles, err := c.Models.List(r.Context(), "", maxOffered)
	if err != nil {
		return nil, err
	}
	registered, err := c.Tools.List(r.Context(), "", maxOffered)
	offered := append([]string{"page", "page:ACTION", "ask", "flow:ID"}, viewsOf(registered, func(t tools.ToolEntry) string { return t.Name })...)
	return settings{
		{Field: templates.Field{Name: "description", Label: "Description", Control: templates.Prose, Hint: "What it is good at. Routers and other agents read this."}, as: asProse},
		{Field: templates.Field{Name: "instructions", Label: "Instructions", Control: templates.Prose, Required: true, Hint: "The system prompt."}, as: asProse},
		{Field: templates.Field{Name: "model", Label: "Model", Placeholder: flows.DefaultModel, Suggestions: viewsOf(profiles, func(p models.ModelProfile) string { return p.Name })}},
		{Field: templates.Field{Name: "tools", Label: "Tools", Control: templates.Code, Hint: "One on each line: " + strings.Join(offered, ", ") + "."}, as: asLines},
		{Field: templates.Field{Name: "outputSchema", Label: "Output schema", Control: templates.Code, Hint: "A JSON Schema. With one, the agent answers in JSON that satisfies it."}, as: asJSON},
		{Field: templates.Field{Name: "maximumSteps", Label: "Model turns for one reply", Control: templates.Number, Placeholder: strconv.Itoa(flows.DefaultMaximumSteps)}, as: asLiteral},
	}.named(r), err
}

// agent shows the form of an agent, at its newest generation or at the one asked for.
func (c *Console) agent(r *http.Request) (_ templ.Component, err error) {
	page := resourceAt(r, agentKind)
	all, err := c.agentSettings(r)
	if page.Fields = all.fields(nil); err == nil && page.Name != "" {
		err = c.describeAgent(r, &page, all)
	}
	if err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	var spec flows.AgentSpec
	name, err := nameToSave(r, page, func(name string) (catalog.AgentRecord, error) { return c.Catalog.Agent(r.Context(), name, 0) })
	if err = together(err, all.decode(r, &spec)); err == nil {
		_, err = c.Catalog.PutAgent(r.Context(), name, spec)
	}
	return c.saved(r, err, name, all, page)
}

func (c *Console) describeAgent(r *http.Request, page *templates.Resource, all settings) error {
	generation, _ := strconv.Atoi(filter(r, "generation")) // anything else is the newest
	agent, err := c.Catalog.Agent(r.Context(), page.Name, generation)
	page.Fields, page.Changed, page.ChangedBy = all.fields(agent), agent.UpdatedAt, agent.UpdatedBy
	page.Facts = []templates.ResourceFact{{Name: "Generation", Text: strconv.Itoa(agent.Generation)}}
	if agent.Generation > 1 {
		before := strconv.Itoa(agent.Generation - 1)
		page.Facts = append(page.Facts, templates.ResourceFact{Name: "Before it", Text: "Generation " + before, Path: "/agents/" + page.Name, Query: []string{"generation", before}})
	}
	if page.Earlier = generation > 0; page.Earlier {
		page.Remark = "You are looking at one generation. Saving makes a new one, with what the form holds."
	}
	return err
}
