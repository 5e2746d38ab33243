// Package doctor looks for what keeps a deployment from working, and says how to fix it.
package doctor

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/sso"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Problem Level = "problem"
)

// Finding is the result of one check. Any that is not OK has a fix.
type Finding struct {
	Area    string `json:"area" example:"database"`
	Level   Level  `json:"level" enum:"ok,warning,problem"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Diagnosis is what a server finds out about itself.
type Diagnosis struct {
	PublicURL string    `json:"publicUrl"`
	Identity  string    `json:"identity" doc:"The same on every node of one deployment."`
	Findings  []Finding `json:"findings"`
}

// notes collects the findings of one area.
type notes struct {
	area     string
	findings []Finding
}

func (n *notes) add(level Level, fix, format string, args ...any) {
	n.findings = append(n.findings, Finding{n.area, level, fmt.Sprintf(format, args...), fix})
}

func (n *notes) ok(format string, args ...any) { n.add(OK, "", format, args...) }

const (
	slowCommit = 250 * time.Millisecond
	overdue    = time.Minute
	everything = math.MaxInt32
)

// Doctor examines the node that it runs in.
type Doctor struct {
	DB     *store.Store
	Auth   *auth.Service
	Models *models.Profiles
	// SSO is nil if there is no identity provider.
	SSO                 *sso.Provider
	PublicURL, Identity string
}

// Examine makes every check. Origin, unless it is empty, is one whose pages should be able to connect.
func (d *Doctor) Examine(ctx context.Context, origin string) Diagnosis {
	diagnosis := Diagnosis{PublicURL: d.PublicURL, Identity: d.Identity}
	for _, check := range []struct {
		area string
		run  func(context.Context, *notes) error
	}{
		{"database", d.database},
		{"models", d.models},
		{"origins", func(ctx context.Context, n *notes) error { return d.origins(ctx, n, origin) }},
		{"triggers", d.triggers},
		{"webhooks", d.webhooks},
		{"sign-in", d.signIn},
	} {
		n := &notes{area: check.area}
		if err := check.run(ctx, n); err != nil {
			n.add(Problem, "check that the database is up and has free space, and read the server's log", "the database failed: %v", err)
		}
		diagnosis.Findings = append(diagnosis.Findings, n.findings...)
	}
	return diagnosis
}

func (d *Doctor) database(ctx context.Context, n *notes) error {
	began := time.Now()
	err := d.DB.Write(ctx, func(tx *store.Tx) error { return auth.Audit(ctx, tx, "server.diagnose", "") })
	if err != nil {
		return err
	}
	kind := "SQLite"
	if d.DB.Pool() != nil {
		kind = "PostgreSQL"
	}
	if took := time.Since(began).Round(100 * time.Microsecond); took > slowCommit {
		n.add(Warning, "use a local SSD, or a database in the same zone as the server", "%s took %s to commit, and every step waits for a commit", kind, took)
	} else {
		n.ok("%s takes writes (%s)", kind, took)
	}
	var late int
	err = d.DB.Read(ctx).QueryRow(`SELECT COUNT(*) FROM runs WHERE due_at < $1`, store.Now().Add(-overdue)).Scan(&late)
	if late > 0 {
		n.add(Warning, "raise --max-running, or add a node", "runs have been due for over a minute: %d", late)
	}
	return err
}

func (d *Doctor) models(ctx context.Context, n *notes) error {
	profiles, err := d.Models.List(ctx, "", everything)
	if err == nil && len(profiles) == 0 {
		n.add(Warning, "set STEPWELL_MODEL and a provider's key, or add a profile under Models in the console", "there is no model, so agents and the assistant cannot answer")
	}
	checks := make([]models.ModelCheck, len(profiles))
	var asking sync.WaitGroup
	for i, profile := range profiles {
		asking.Go(func() {
			var err error
			if checks[i], err = d.Models.Check(ctx, profile.Name); err != nil {
				checks[i].Error = err.Error()
			}
		})
	}
	asking.Wait()
	for i, check := range checks {
		switch name := profiles[i].Name; {
		case !check.OK:
			n.add(Problem, "correct the profile's model, base URL or key", "%s does not answer: %s", name, check.Error)
		case check.Provider == models.ProviderScripted:
			n.ok("%s is scripted, and reaches no provider", name)
		default:
			n.ok("%s answers as %s (%d ms)", name, check.Model, check.Millis)
		}
	}
	return err
}

// each adds a warning for every row of a query that gives a name and a cause.
func (d *Doctor) each(ctx context.Context, n *notes, query, format, fix string) error {
	return d.DB.Read(ctx).Query(query, nil, func(row store.Row) error {
		var name, cause string
		err := row.Scan(&name, &cause)
		if err == nil {
			n.add(Warning, fix, format, name, cause)
		}
		return err
	})
}

func (d *Doctor) triggers(ctx context.Context, n *notes) error {
	return d.each(ctx, n, `SELECT name, last_note FROM trigger_states WHERE last_note <> '' ORDER BY name`,
		"%s started no run last time: %s", "remove the cause, then use Run now on the trigger's page")
}

func (d *Doctor) webhooks(ctx context.Context, n *notes) error {
	return d.each(ctx, n, `SELECT webhook, MAX(error) FROM webhook_deliveries WHERE error <> '' GROUP BY webhook ORDER BY webhook`,
		"%s has messages that were not taken: %s", "mend the receiver or the webhook's url; GET /api/webhooks/NAME/deliveries lists them")
}

func (d *Doctor) signIn(ctx context.Context, n *notes) error {
	if d.SSO == nil {
		return nil
	}
	if err := d.SSO.Check(ctx); err != nil {
		n.add(Problem, "set --oidc-issuer to exactly the issuer in the provider's discovery document", "the identity provider cannot be used: %v", err)
	} else {
		n.ok("%s answers, and must allow the redirect URI %s", d.SSO.Issuer, d.PublicURL+sso.CallbackPath)
	}
	return nil
}
