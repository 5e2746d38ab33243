package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// statusWaiting is the exit status of a run that needs an answer which the command cannot ask for.
const statusWaiting = exitStatus(2)

func runCommand() *cobra.Command {
	var request api.RunRequest
	var subject auth.Subject
	var input, key string
	var detach bool
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Start a run and follow it",
		Long: `Start a run and follow it. Progress goes to standard error and the output to
standard output. On a terminal, questions are asked in place.

The exit status is 0 if the run succeeded, 2 if it waits for an answer, and 1 otherwise.
Interrupting the command leaves the run going.`,
		Example: `  stepwell run triage --input '{"prompt": "My parcel is late"}'
  stepwell run refund --input @order.json --app shop --user ann`,
		Args: cobra.ExactArgs(1),
	}
	w := newWatcher(cmd, newClient(cmd))
	flags := cmd.Flags()
	flags.StringVar(&input, "input", "", "the input as JSON, @FILE to read it from a file, or - for standard input")
	flags.StringVar(&request.Version, "version", "", "the version to run (default the active one)")
	flags.BoolVar(&request.Draft, "draft", false, "run the current definition instead of a published version")
	flags.StringVar(&subject.App, "app", "", "the app of the user whom it runs for")
	flags.StringVar(&subject.Tenant, "tenant", "", "that user's tenant")
	flags.StringVar(&subject.User, "user", "", "the user whom it runs for, and in whose tab")
	flags.StringVar(&key, "idempotency-key", "", "with a key that was used before, follow that run instead of starting one")
	flags.BoolVar(&detach, "detach", false, "print the run's id and return at once")
	cmd.MarkFlagsRequiredTogether("app", "user")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.Input, err = readInput(input, cmd.InOrStdin()); err != nil {
			return err
		}
		if subject != (auth.Subject{}) {
			request.Subject = &subject
		}
		var run runs.Record
		if err := w.client.callWith(cmd.Context(), http.MethodPost, "/api/flows/"+url.PathEscape(args[0])+"/runs", request, &run, "Idempotency-Key", key); err != nil {
			return err
		}
		if !detach {
			return w.watch(cmd, run, 0)
		} else if w.json {
			return printRunJSON(cmd.OutOrStdout(), run)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), run.ID)
		return err
	}
	return cmd
}

// readValue leaves room for indentation and UTF-16, which the server never sees.
func readValue(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, file.MaxBytes+1))
	if len(data) > file.MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB, and a run takes %d MiB of JSON", file.MaxBytes>>20, runs.MaxValueBytes>>20)
	}
	return data, err
}

func readInput(argument string, stdin io.Reader) (data json.RawMessage, err error) {
	switch path, isFile := strings.CutPrefix(argument, "@"); {
	case argument == "":
		return nil, nil
	case argument == "-":
		data, err = readValue(stdin)
	case isFile:
		var f *os.File
		if f, err = os.Open(path); err == nil {
			defer f.Close()
			data, err = readValue(f)
		}
	default:
		data = []byte(argument)
	}
	if err != nil {
		return nil, fmt.Errorf("--input: %w", err)
	}
	// Windows editors and shells add a byte order mark, or write UTF-16.
	if data, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data); err == nil {
		err = json.Unmarshal(data, new(any))
	}
	if err != nil {
		return nil, fmt.Errorf(`--input is not JSON (%w); write it like '{"prompt": "Hello"}', or name a file as @FILE`, err)
	}
	return data, nil
}

func runPath(id string) string { return "/api/flowRuns/" + url.PathEscape(id) }

func (c *client) getRun(ctx context.Context, id string) (run runs.Record, err error) {
	err = c.call(ctx, http.MethodGet, runPath(id), nil, &run)
	return run, err
}

func (c *client) openInputs(ctx context.Context, runID string) ([]runs.InputRequest, error) {
	if runID == "" {
		return api.ListAll[runs.InputRequest](ctx, c.call, "/api/inputs")
	}
	return api.ListAll[runs.InputRequest](ctx, c.call, runPath(runID)+"/inputs?status=open")
}

func printRunJSON(w io.Writer, value any) error {
	text, err := exact.Indent(value, "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}
