package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func answerCommand() *cobra.Command {
	var inputID string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "answer [RUN [VALUE]]",
		Short: "List open questions, or answer a run's",
		Long: `With no arguments, list every open question. With a run, ask its open questions
one by one. With a value too, answer its one open question, or the one named by --question.

A confirmation takes yes or no, and a choice takes one of its options.`,
		Args: cobra.MaximumNArgs(2),
	}
	c := newClient(cmd)
	cmd.Flags().StringVar(&inputID, "question", "", "the id of the question, when the run has several")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list the open questions as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, runID := cmd.Context(), strings.Join(args[:min(len(args), 1)], "")
		inputs, err := c.openInputs(ctx, runID)
		if err != nil {
			return err
		}
		inputs = slices.DeleteFunc(inputs, func(input runs.InputRequest) bool { return inputID != "" && input.ID != inputID })
		switch {
		case asJSON && len(args) < 2:
			return printRunJSON(cmd.OutOrStdout(), append([]runs.InputRequest{}, inputs...))
		case len(args) == 0:
			return listQuestions(cmd.OutOrStdout(), inputs)
		case len(inputs) == 0:
			return fmt.Errorf("run %s has no open question %s", runID, inputID)
		case len(args) == 1:
			err := newPrompter(c, cmd.InOrStdin(), cmd.ErrOrStderr()).askAll(ctx, inputs)
			if errors.Is(err, io.EOF) {
				return errors.New("standard input ended before every question was answered")
			}
			return err
		case len(inputs) > 1:
			return errors.Join(listQuestions(cmd.ErrOrStderr(), inputs), fmt.Errorf("run %s has %d open questions; name one with --question", runID, len(inputs)))
		}
		return c.answer(ctx, inputs[0], typedValue(inputs[0], args[1]))
	}
	return cmd
}

func listQuestions(w io.Writer, inputs []runs.InputRequest) error {
	var text strings.Builder
	for _, input := range inputs {
		fmt.Fprintf(&text, "%s\n  run %s (%s), question %s\n", describeQuestion(input), input.RootRunID, input.FlowID, input.ID)
	}
	if len(inputs) == 0 {
		text.WriteString("No question is open.\n")
	}
	_, err := io.WriteString(w, printable(text.String()))
	return err
}

func describeQuestion(input runs.InputRequest) string {
	text := input.Prompt
	if input.Details != nil {
		text += "\n  " + string(input.Details)
	}
	for i, option := range input.Options {
		text += fmt.Sprintf("\n  %d) %s", i+1, option)
	}
	if input.Type == flows.InputConfirmation {
		text += " [yes/no]"
	}
	return text
}

// typedValue is what a person meant by what they typed. What fits no reading is
// left as it is, for the server to refuse.
func typedValue(input runs.InputRequest, typed string) any {
	word := strings.TrimSpace(typed)
	switch input.Type {
	case flows.InputConfirmation:
		if slices.Contains([]string{"y", "yes", "true"}, strings.ToLower(word)) {
			return true
		} else if slices.Contains([]string{"n", "no", "false"}, strings.ToLower(word)) {
			return false
		}
	case flows.InputChoice:
		if slices.Contains(input.Options, word) {
			return word
		} else if n, err := strconv.Atoi(word); err == nil && n >= 1 && n <= len(input.Options) {
			return input.Options[n-1]
		}
	}
	return typed
}

func (c *client) answer(ctx context.Context, input runs.InputRequest, value any) error {
	return c.call(ctx, http.MethodPost, runPath(input.RunID)+"/inputs/"+input.ID+"/response", map[string]any{"value": value}, nil)
}
