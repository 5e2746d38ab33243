package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/resources"
)

func validateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check YAML and JSON files, without a server",
		Args:  needFiles,
		RunE: func(cmd *cobra.Command, paths []string) error {
			found, problems := resources.Read(paths, cmd.InOrStdin())
			if problems != nil {
				return reportProblems(cmd, problems, "")
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s, no problems\n", page.Count(len(found), "resource"))
			return err
		},
	}
}

func needFiles(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("name the files or folders to %s, or - for standard input", cmd.Name())
	}
	return nil
}

func reportProblems(cmd *cobra.Command, problems file.Problems, consequence string) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "%v\n%s%s\n", problems, page.Count(len(problems), "problem"), consequence)
	return exitStatus(1)
}
