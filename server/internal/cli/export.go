package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/resources"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export [KIND[/NAME]...]",
		Short:   "Print the server's resources as YAML, without their keys",
		Example: "  stepwell export > all.yaml\n  stepwell export flow/refund agent\n  stepwell export --dir resources",
	}
	c := newClient(cmd)
	dir := cmd.Flags().String("dir", "", "write a file for each resource, and the WASI modules, to this new or empty folder")
	cmd.RunE = func(cmd *cobra.Command, selectors []string) error {
		if *dir != "" {
			return exportFolder(cmd, c, selectors, *dir)
		}
		text, notes, err := resources.Export(cmd.Context(), c.call, selectors)
		if err != nil {
			return err
		}
		printNotes(cmd, notes)
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	return cmd
}

// exportFolder overwrites nothing, so neither an older export nor two names that
// the file system takes for one can be mixed into it unnoticed.
func exportFolder(cmd *cobra.Command, c *client, selectors []string, dir string) error {
	if held, _ := os.ReadDir(dir); len(held) > 0 {
		return fmt.Errorf("%s is not empty; name a new folder", dir)
	}
	files, notes, err := resources.ExportFiles(cmd.Context(), c.call, selectors)
	if err != nil {
		return err
	}
	printNotes(cmd, notes)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, data := range files {
		f, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = f.Write(data)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
	return nil
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
}
