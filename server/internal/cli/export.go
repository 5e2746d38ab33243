package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/resources"
)

func exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export [KIND[/NAME]...]",
		Short:   "Print the server's resources as YAML, without their keys",
		Example: "  stepwell export > all.yaml\n  stepwell export flow/refund agent",
	}
	c := newClient(cmd)
	cmd.RunE = func(cmd *cobra.Command, selectors []string) error {
		text, notes, err := resources.Export(cmd.Context(), c.call, selectors)
		if err != nil {
			return err
		}
		for _, note := range notes {
			fmt.Fprintln(cmd.ErrOrStderr(), note)
		}
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	return cmd
}
