package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// reconnectFor is how long a watcher keeps trying to reach a server that has gone away.
const reconnectFor = 2 * time.Minute

// A watcher follows a run to its end, for the commands that do.
type watcher struct {
	client      *client
	json        bool
	interactive bool

	runID    string
	cursor   int64
	progress *progress
	prompter *prompter
}

func newWatcher(cmd *cobra.Command, c *client) *watcher {
	w := &watcher{client: c}
	cmd.Flags().BoolVar(&w.json, "json", false, "print the whole run as JSON, and no progress")
	cmd.Flags().BoolVar(&w.interactive, "interactive", false, "read answers from standard input even if it is no terminal")
	return w
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// errUnanswered ends the watching of a run that waits for an answer which cannot be asked for here.
var errUnanswered = errors.New("the run waits for an answer")

// watch shows the events that follow the given id, and then the run's result.
func (w *watcher) watch(cmd *cobra.Command, run runs.Record, after int64) error {
	ctx, stderr := cmd.Context(), cmd.ErrOrStderr()
	w.runID, w.cursor, w.progress = run.ID, after, newProgress(stderr)
	if w.json {
		w.progress.out = io.Discard
	}
	if w.interactive || !w.json && isTerminal(cmd.InOrStdin()) {
		w.prompter = newPrompter(w.client, cmd.InOrStdin(), stderr)
	}
	w.progress.line("Run %s of %s", run.ID, flowName(run))
	err := w.follow(ctx)
	if ctx.Err() != nil {
		return fmt.Errorf("interrupted; the run goes on, and \"stepwell runs cancel %s\" stops it", run.ID)
	} else if err != nil && !errors.Is(err, errUnanswered) {
		return err
	}
	if run, err = w.client.getRun(ctx, run.ID); err != nil {
		return err
	}
	return w.conclude(cmd, run)
}

func (w *watcher) conclude(cmd *cobra.Command, run runs.Record) (err error) {
	if w.json {
		err = printRunJSON(cmd.OutOrStdout(), run)
	} else {
		w.progress.line("%s", runOutcome(run))
		err = printOutput(cmd.OutOrStdout(), run.Output)
	}
	switch {
	case err != nil || run.Status == runs.Succeeded:
		return err
	case run.Status.Ended():
		return exitStatus(1)
	}
	return statusWaiting
}

// follow reads the stream until the run ends, connecting again whenever it breaks.
func (w *watcher) follow(ctx context.Context) error {
	for reached := time.Now(); ; {
		response, err := w.client.open(ctx, http.MethodGet, runPath(w.runID)+"/events", nil, "Last-Event-ID", strconv.FormatInt(w.cursor, 10))
		if err == nil {
			err = w.read(ctx, response.Body)
			if response.Body.Close(); err != nil || response.StatusCode == http.StatusNoContent {
				return err
			}
			reached = time.Now()
			continue
		}
		if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Code != fault.Unavailable || time.Since(reached) > reconnectFor {
			return err
		}
		w.progress.once("The server is away; trying again")
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// read shows a stream's events until it closes or breaks.
func (w *watcher) read(ctx context.Context, stream io.Reader) error {
	for lines := bufio.NewReader(stream); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil
		}
		data, isData := bytes.CutPrefix(line, []byte("data: "))
		if !isData {
			continue
		}
		var event runs.Event
		if err := json.Unmarshal(data, &event); err != nil {
			return fmt.Errorf("read the run's events: %w", err)
		}
		w.cursor = max(w.cursor, event.ID)
		w.progress.show(event)
		if event.Type == runs.InputRequested && w.prompter != nil || event.Type == runs.RunWaiting {
			if err := w.ask(ctx); err != nil {
				return err
			}
		}
	}
}

// ask puts the open questions to the person. If there is nobody to ask, it gives up
// once the run can do nothing else.
func (w *watcher) ask(ctx context.Context) error {
	inputs, err := w.client.openInputs(ctx, w.runID)
	if err != nil || len(inputs) == 0 {
		return err
	}
	if w.prompter != nil {
		w.progress.endText()
		if err := w.prompter.askAll(ctx, inputs); !errors.Is(err, io.EOF) {
			return err
		}
		w.prompter = nil
	}
	if run, err := w.client.getRun(ctx, w.runID); err != nil || run.Status != runs.WaitingForInput {
		return err
	}
	for _, input := range inputs {
		w.progress.line("? %s", describeQuestion(input))
	}
	return errUnanswered
}

// printOutput writes text as it is, and any other value as JSON.
func printOutput(w io.Writer, output json.RawMessage) error {
	var text string
	if output == nil {
		return nil
	} else if output[0] != '"' || json.Unmarshal(output, &text) != nil {
		return printRunJSON(w, output)
	}
	if isTerminal(w) {
		text = printable(text)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}
