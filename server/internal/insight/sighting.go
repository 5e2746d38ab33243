package insight

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// maxSightings bounds the different things that are taken in between two writes.
	maxSightings = 256
	maxDescKept  = 200
)

// A sighting is a tab's catalogue, or a step that found no action, and when that was first and last seen.
type sighting struct {
	app         string
	declared    map[string]string // descriptions, by action
	missed      string
	first, last time.Time
}

// Declared notes what a tab of an app has declared so far.
func (o *Observer) Declared(app string, catalogue page.Catalogue) {
	declared := map[string]string{}
	for _, tool := range catalogue.Tools[:min(len(catalogue.Tools), maxActions)] {
		if (tool.Flow == nil || !tool.Flow.Hosted) && len(tool.ID) <= page.MaxIDLength {
			declared[tool.ID] = page.Clip(tool.Desc, maxDescKept)
		}
	}
	if len(declared) > 0 {
		o.sight(sighting{app: app, declared: declared})
	}
}

// Received notes a receipt, which matters if a step of its flow found no action.
func (o *Observer) Received(app string, body json.RawMessage) {
	if name := undeclaredAction(body); name != "" && len(name) <= page.MaxIDLength {
		o.sight(sighting{app: app, missed: name})
	}
}

// undeclaredAction returns the action that failed a receipt's flow because the page
// has never had it, as against not now or not for this row.
func undeclaredAction(body json.RawMessage) (name string) {
	var receipt page.Receipt
	if gjson.GetBytes(body, "ok").Bool() || json.Unmarshal(body, &receipt) != nil || receipt.Error == nil || !receipt.Error.Undeclared {
		return ""
	}
	name, _ = page.SplitID(failedAction(receipt.Flow))
	return name
}

func failedAction(flow *page.FlowReport) (action string) {
	for flow != nil {
		at := slices.IndexFunc(flow.Steps, func(step page.StepReport) bool { return step.Status == page.Failed })
		if at < 0 {
			break
		}
		action, flow = flow.Steps[at].Action, flow.Steps[at].Flow
	}
	return action
}

func (o *Observer) sight(s sighting) {
	o.observe(func() {
		s.first = time.Now().UTC()
		s.last = s.first
		for _, known := range o.sightings {
			if known.app == s.app && known.missed == s.missed && maps.Equal(known.declared, s.declared) {
				known.last = s.last
				return
			}
		}
		if len(o.sightings) < maxSightings {
			o.sightings = append(o.sightings, &s)
		}
	})
}

func addSightings(tx *store.Tx, sightings []*sighting) error {
	byApp := map[string][]*sighting{}
	for _, s := range sightings {
		byApp[s.app] = append(byApp[s.app], s)
	}
	for _, app := range page.SortedKeys(byApp) {
		known := actions{}
		// The write locks the row until it is back.
		err := tx.QueryRow(`INSERT INTO app_actions (app, body) VALUES ($1, '{}')
			ON CONFLICT (app) DO UPDATE SET body = app_actions.body RETURNING body`, app).Scan(store.JSON(&known))
		if err != nil {
			return err
		}
		for _, s := range byApp[app] {
			known.learn(s)
		}
		if _, err := tx.Exec(`UPDATE app_actions SET body = $2 WHERE app = $1`, app, store.JSON(known)); err != nil {
			return err
		}
	}
	return nil
}
