package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// AppsTopic carries an app's name after its origins change.
const AppsTopic = "apps"

// MaxOrigins bounds the origins of one app.
const MaxOrigins = 100

// App is a web app whose pages may connect.
type App struct {
	Name      string    `json:"name"`
	Origins   []string  `json:"origins"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
}

// Allow returns nil if origin, as a browser sends it, is one of the app's.
func (a App) Allow(origin string) error {
	if slices.Contains(a.Origins, origin) {
		return nil
	}
	return fault.New(fault.Forbidden, "origin %q is not registered for app %q", origin, a.Name)
}

// PutApp registers an app or replaces its origins.
func (s *Service) PutApp(ctx context.Context, name string, origins []string) (app App, err error) {
	if origins, err = CheckApp(name, origins); err != nil {
		return App{}, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		changed, err := tx.Exec(`INSERT INTO apps (name, origins, created_at, updated_at) VALUES ($1, $2, $3, $3)
			ON CONFLICT (name) DO UPDATE SET origins = $2, updated_at = $3 WHERE apps.origins <> $2`, name, store.JSON(origins), store.Now())
		if err != nil {
			return err
		}
		if app, err = readApp(tx, name); err != nil || changed == 0 {
			return err
		}
		tx.AfterCommit(func() { s.bus.Publish(AppsTopic, []byte(name)) })
		return Audit(ctx, tx, "app.put", name)
	})
	return app, err
}

// CheckApp returns the origins as PutApp would store them, or what it would refuse.
func CheckApp(name string, origins []string) ([]string, error) {
	var problems fault.Fields
	if !flows.IsName(name) {
		problems.Add("app", "must be 1 to 64 letters, digits, dots, dashes or underscores, starting with a letter or digit")
	}
	if len(origins) == 0 || len(origins) > MaxOrigins {
		problems.Add("origins", "must list 1 to %d origins, such as https://app.example.com", MaxOrigins)
		origins = nil
	}
	var clean []string
	for i, text := range origins {
		if origin, err := ParseOrigin(text); err != nil {
			problems.Add(fmt.Sprintf("origins[%d]", i), "%v", err)
		} else if !slices.Contains(clean, origin) {
			clean = append(clean, origin)
		}
	}
	return clean, problems.Err("the app cannot be saved")
}

// DeleteApp removes an app and revokes its tokens. Its receipts stay.
func (s *Service) DeleteApp(ctx context.Context, name string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		deleted, err := tx.Exec(`DELETE FROM apps WHERE name = $1`, name)
		if err != nil {
			return err
		} else if deleted == 0 {
			return noApp(name)
		}
		if _, err := s.revoke(tx, "app = ?", name); err != nil {
			return err
		}
		return Audit(ctx, tx, "app.delete", name)
	})
}

// App returns one app, or a NotFound fault.
func (s *Service) App(ctx context.Context, name string) (App, error) {
	return readApp(s.db.Read(ctx), name)
}

// Apps lists the apps whose names sort after the given one.
func (s *Service) Apps(ctx context.Context, after string, limit int) ([]App, error) {
	return store.All(s.db.Read(ctx), scanApp, `SELECT name, origins, created_at, updated_at FROM apps WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
}

func readApp(r store.Reader, name string) (App, error) {
	app, err := scanApp(r.QueryRow(`SELECT name, origins, created_at, updated_at FROM apps WHERE name = $1`, name))
	if errors.Is(err, store.ErrNoRows) {
		return App{}, noApp(name)
	}
	return app, err
}

func scanApp(row store.Row) (a App, err error) {
	err = row.Scan(&a.Name, store.JSON(&a.Origins), &a.CreatedAt, &a.UpdatedAt)
	return a, err
}

func noApp(name string) error {
	return fault.New(fault.NotFound, "there is no app %q; an admin registers one with PUT /api/apps/{app}", name)
}
