package insight

import (
	"context"
	"errors"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Remembered lists the actions that an app's pages have declared and not since
// dropped, whether or not a tab is connected. Each has only its id and description.
func (o *Observer) Remembered(ctx context.Context, app string) (tools []page.Tool, err error) {
	o.store()
	var known actions
	err = o.config.DB.Read(ctx).QueryRow(`SELECT body FROM app_actions WHERE app = $1`, app).Scan(store.JSON(&known))
	if errors.Is(err, store.ErrNoRows) {
		return nil, nil
	}
	for _, name := range page.SortedKeys(known) {
		if _, gone := known.gone(name); !gone && !known[name].FirstSeen.IsZero() {
			tools = append(tools, page.Tool{ID: name, Desc: known[name].Desc})
		}
	}
	return tools, err
}
