package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func runsCommand() *cobra.Command {
	var flow, status string
	var limit int
	var asJSON bool
	cmd := &cobra.Command{Use: "runs [RUN]", Short: "List runs, newest first, or show one with its steps", Args: cobra.MaximumNArgs(1)}
	c := newClient(cmd)
	cmd.Flags().StringVar(&flow, "flow", "", "only the runs of this flow, child runs included")
	cmd.Flags().StringVar(&status, "status", "", "only the runs with this status, such as Failed or WaitingForInput")
	cmd.Flags().IntVar(&limit, "limit", 20, "how many to list, up to 1000")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			run, err := c.getRun(cmd.Context(), args[0])
			if err != nil {
				return err
			} else if asJSON {
				return printRunJSON(cmd.OutOrStdout(), run)
			}
			return printRun(cmd.OutOrStdout(), run)
		}
		query := url.Values{"flowId": {flow}, "status": {status}, "limit": {strconv.Itoa(limit)}, "topLevel": {strconv.FormatBool(flow == "")}}
		var list api.List[runs.Record]
		if err := c.call(cmd.Context(), http.MethodGet, "/api/flowRuns?"+query.Encode(), nil, &list); err != nil {
			return err
		} else if asJSON {
			return printRunJSON(cmd.OutOrStdout(), list.Value)
		}
		return printRuns(cmd.OutOrStdout(), list.Value)
	}
	cmd.AddCommand(watchRunCommand(), retryRunCommand(), cancelRunCommand())
	return cmd
}

func watchRunCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch RUN", Short: "Follow a run, as the run command does", Args: cobra.ExactArgs(1)}
	w := newWatcher(cmd, newClient(cmd))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := w.client.getRun(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return w.watch(cmd, run, 0)
	}
	return cmd
}

func retryRunCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "retry RUN", Short: "Continue a run from its failed step, and follow it", Args: cobra.ExactArgs(1)}
	w := newWatcher(cmd, newClient(cmd))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		run, err := w.client.getRun(cmd.Context(), args[0])
		if err == nil {
			err = w.client.call(cmd.Context(), http.MethodPost, runPath(run.ID)+"/retry", nil, nil)
		}
		if err != nil {
			return err
		}
		return w.watch(cmd, run, run.LastEventID)
	}
	return cmd
}

func cancelRunCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel RUN", Short: "Cancel a run and its descendants", Args: cobra.ExactArgs(1)}
	c := newClient(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.call(cmd.Context(), http.MethodPost, runPath(args[0])+"/cancel", nil, nil)
	}
	return cmd
}

func printRuns(w io.Writer, list []runs.Record) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tFLOW\tSTATUS\tCREATED\tTOOK")
	for _, run := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", run.ID, flowName(run), run.Status, run.CreatedAt.Local().Format(time.DateTime), took(run.CreatedAt, run.EndedAt))
	}
	return table.Flush()
}

func printRun(w io.Writer, run runs.Record) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Run %s of %s, started by %s\n\n", run.ID, flowName(run), printable(run.StartedBy))
	for _, step := range run.Steps {
		what := strings.Join(strings.Fields(step.Kind+" "+step.Name+" "+step.ChildRunID), " ")
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", printable(step.Key), printable(what), step.Status, took(step.StartedAt, step.EndedAt))
	}
	fmt.Fprintf(table, "\n%s\n", printable(runOutcome(run)))
	if err := table.Flush(); err != nil {
		return err
	}
	return printOutput(w, run.Output)
}

func took(from, to time.Time) string {
	if to.IsZero() {
		return "-"
	}
	return brief(to.Sub(from)).String()
}
