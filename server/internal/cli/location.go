package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

const databaseUsage = "PostgreSQL URL, such as postgres://user@host/name, to use in place of the data folder"

// locationFlags adds the flags that say where the server's database is.
func locationFlags(cmd *cobra.Command) *store.Location {
	var location store.Location
	cmd.Flags().StringVar(&location.Dir, "data", defaultData, "the server's data folder")
	cmd.Flags().StringVar(&location.URL, "database", "", databaseUsage)
	fromEnvironment(cmd.Flags(), "data", "database")
	return &location
}

// checkLocation refuses flags that would lead to another database than the one that was meant.
func checkLocation(cmd *cobra.Command) error {
	switch data := cmd.Flags().Lookup("data"); {
	case data == nil:
	case strings.Contains(data.Value.String(), "://"):
		return errors.New("--data takes a folder; give a PostgreSQL URL as --database or STEPWELL_DATABASE")
	case data.Changed && cmd.Flags().Lookup("database").Value.String() != "" && cmd.Name() != "move":
		return errors.New("--data names a folder, and --database or STEPWELL_DATABASE names PostgreSQL; leave out or unset one of them")
	}
	return nil
}
