package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/server/internal/resources"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE|DIR...",
		Short: "Create or update the resources in YAML and JSON files",
		Args:  needFiles,
	}
	c := newClient(cmd)
	var options resources.Options
	cmd.Flags().BoolVar(&options.Publish, "publish", false, "also publish and activate the flows, and publish the entries")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error { return apply(cmd, c, paths, options) }
	return cmd
}

func apply(cmd *cobra.Command, c *client, paths []string, options resources.Options) error {
	const consequence = "; nothing was changed"
	found, problems := resources.Read(paths, cmd.InOrStdin())
	if problems != nil {
		return reportProblems(cmd, problems, consequence)
	}
	outcomes, err := resources.Apply(cmd.Context(), c.call, found, options)
	if problems, ok := errors.AsType[file.Problems](err); ok {
		return reportProblems(cmd, problems, consequence)
	} else if err != nil {
		return err
	}
	var ending string
	for _, r := range found {
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", r, cmp.Or(strings.Join(outcomes[r], ", "), "unchanged"))
		if outcomes[r] != nil && !options.Publish && (r.Kind == "Flow" || r.Kind == "Entry") {
			ending = "Flows and entries were saved as drafts; add --publish to put them to use.\n"
		}
	}
	if options.DryRun {
		ending = "This was a dry run; nothing was changed.\n"
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), ending)
	return err
}
