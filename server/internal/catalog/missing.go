package catalog

import (
	"errors"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// missing is the NotFound error for a name.
type missing struct {
	error
	kind, name string
}

func (m missing) Unwrap() error { return m.error }

// orMissing turns ErrNoRows into a NotFound error.
func orMissing(err error, kind, name string) error {
	if !errors.Is(err, store.ErrNoRows) {
		return err
	}
	name = page.Clip(name, 100)
	return missing{fault.New(fault.NotFound, "there is no %s %q", kind, name), kind, name}
}

// namesOf gives, for each kind of thing, the query for the names that a mistake is compared with.
var namesOf = map[string]string{
	"flow":  "SELECT id FROM flows WHERE NOT system_managed LIMIT 1000",
	"agent": "SELECT name FROM agents LIMIT 1000",
	"entry": "SELECT name FROM entries LIMIT 1000",
}

// suggest adds the nearest name to the error for a missing one. That costs
// milliseconds, so it is only for errors that a person will read.
func suggest(db store.Reader, err error) error {
	m, ok := errors.AsType[missing](err)
	if !ok {
		return err
	}
	names, _ := store.All(db, scanText, namesOf[m.kind]) // the error stands without a suggestion
	return fault.New(fault.NotFound, "%v%s", m, page.Suggest(m.name, names))
}

// fetch reads something for a caller, suggesting a name if it is missing.
func fetch[T any](db store.Reader, read func(store.Reader, string) (T, error), name string) (T, error) {
	value, err := read(db, name)
	return value, suggest(db, err)
}
