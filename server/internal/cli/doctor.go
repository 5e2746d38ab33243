package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/doctor"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check a running server's database, models, origins and proxy",
		Long:  "Check a running server's database, models, origins and proxy.\nIt needs an admin token, asks each model for one short answer, and exits with 1 if it finds a problem.",
		Args:  cobra.NoArgs,
	}
	c := newClient(cmd)
	origin := cmd.Flags().String("origin", "", "also check that pages of this origin may connect")
	asJSON := cmd.Flags().Bool("json", false, "print the findings as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		findings := diagnose(cmd.Context(), c, *origin)
		if *asJSON {
			err = json.NewEncoder(cmd.OutOrStdout()).Encode(findings)
		} else {
			printFindings(cmd.OutOrStdout(), findings)
		}
		if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Problem }) {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

func diagnose(ctx context.Context, c *client, origin string) []doctor.Finding {
	var server doctor.Diagnosis
	err := c.call(ctx, http.MethodPost, "/api/diagnosis?"+url.Values{"origin": {origin}}.Encode(), nil, &server)
	if err == nil {
		return append(server.Findings, doctor.CheckProxy(ctx, server)...)
	}
	finding := doctor.Finding{Area: "server", Level: doctor.Problem, Message: err.Error(), Fix: `start "stepwell serve", and give its address as --url`}
	switch {
	case c.token == "" || fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden):
		finding.Fix = "use an admin token, and have any proxy pass the Authorization header on"
	case fault.Is(err, fault.Unavailable) || fault.Is(err, fault.Internal):
		finding.Area, finding.Fix = "database", "check that the database is up and has free space, and read the server's log"
	}
	return []doctor.Finding{finding}
}

func printFindings(out io.Writer, findings []doctor.Finding) {
	for _, f := range findings {
		oneLine := strings.Join(strings.FieldsFunc(f.Message, unicode.IsControl), " ") // it may quote a provider
		fmt.Fprintf(out, "%-8s %-9s %s\n", f.Level, f.Area, oneLine)
		if f.Fix != "" {
			fmt.Fprintf(out, "%18s fix: %s\n", "", f.Fix)
		}
	}
}
