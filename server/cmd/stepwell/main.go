// Command stepwell runs the Stepwell server, and calls it from a terminal.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/stepwell-run/stepwell/server/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, cli.Process{Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
}
