package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/backup"
)

const keyVariable = "STEPWELL_SECRET_KEY"

func backupCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Write the whole database to a new file, also while it is serving", Args: cobra.ExactArgs(1)}
	location := locationFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		saved, err := backup.Save(cmd.Context(), *location, p.Getenv(keyVariable), args[0])
		if err != nil {
			return err
		}
		advice := "It does not hold the secret key: keep " + keyVariable + " safe too."
		if saved.HasKey {
			advice = "It holds the secret key: keep it as private as the data folder."
		}
		_, err = fmt.Fprintf(p.Stdout, "Saved %d rows to %s. %s\n", saved.Rows, args[0], advice)
		return err
	}
	return cmd
}

func restoreCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Fill an empty data folder or database from a backup", Args: cobra.ExactArgs(1)}
	location := locationFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		restored, err := backup.Restore(cmd.Context(), args[0], *location, p.Getenv(keyVariable))
		if err == nil {
			_, err = fmt.Fprintf(p.Stdout, "Restored %d rows. Unfinished runs go on once a server starts.\n", restored.Rows)
		}
		return err
	}
	return cmd
}

func moveCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "move --database URL", Short: "Move a stopped server's data from its folder to an empty PostgreSQL database", Args: cobra.NoArgs}
	location := locationFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if location.URL == "" {
			return errors.New("name the PostgreSQL database to move to with --database")
		}
		moved, err := backup.Move(cmd.Context(), location.Dir, location.URL, p.Getenv(keyVariable))
		if err == nil {
			_, err = fmt.Fprintf(p.Stdout, "Moved %d rows. Serve with --database and the same %s.\n", moved.Rows, keyVariable)
		}
		return err
	}
	return cmd
}
