// Package cli is the stepwell command. Each subcommand has a file of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Process is what the command may use of the process that it runs in.
type Process struct {
	Args           []string // without the program's name
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// exitStatus ends the command with a status, after it has said why itself.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Run runs the command and returns its exit status. Cancelling ctx interrupts it.
func Run(ctx context.Context, p Process) int {
	root := &cobra.Command{
		Use:           "stepwell",
		Short:         "Let AI agents operate your web app through its own declared actions",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return errors.Join(p.applyEnvironment(cmd.Flags()), checkLocation(cmd))
		},
	}
	root.AddCommand(
		serveCommand(p),
		validateCommand(),
		applyCommand(),
		exportCommand(),
		runCommand(),
		runsCommand(),
		answerCommand(),
		tokenCommand(),
		signInCommand(),
		backupCommand(p),
		restoreCommand(p),
		moveCommand(p),
		doctorCommand(),
		versionCommand(),
	)
	p.addCompletions(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(append([]string{}, p.Args...)) // cobra reads os.Args when given nil
	root.SetIn(p.Stdin)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)

	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		fmt.Fprintln(p.Stderr, "stepwell:", err)
		return 1
	}
	return 0
}

const variableAnnotation = "variable"

// fromEnvironment lets each named flag be set by its STEPWELL_ variable too.
func fromEnvironment(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		variable := "STEPWELL_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		flag := flags.Lookup(name)
		flag.Usage += " [$" + variable + "]"
		flag.Annotations = map[string][]string{variableAnnotation: {variable}}
	}
}

func (p Process) applyEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := strings.TrimSpace(p.Getenv(variable)); value != "" && !flag.Changed && flag.Value.Set(value) != nil {
				err = errors.Join(err, fmt.Errorf("%s: %q is not a valid %s", variable, value, flag.Value.Type()))
			}
		}
	})
	return err
}
