package cli

import (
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
