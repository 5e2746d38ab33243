package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node"
)

const (
	defaultAddr = "127.0.0.1:8420"
	defaultData = "stepwell-data"
)

func serveCommand(p Process) *cobra.Command {
	config := node.Config{Version: version(), Getenv: p.Getenv, Log: slog.New(slog.NewTextHandler(p.Stderr, nil))}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), config, p.Stdout) },
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Addr, "addr", defaultAddr, "host and port to listen on")
	flags.StringVar(&config.Data, "data", defaultData, "folder for the database and the secret key")
	flags.StringVar(&config.Database, "database", "", databaseUsage)
	flags.StringVar(&config.PublicURL, "public-url", "", "where browsers reach the server, if behind a proxy; may have a path")
	flags.BoolVar(&config.Demo, "demo", false, "serve the demo app at /demo/ (loopback only)")
	flags.StringVar(&config.MCPConfig, "mcp-config", "", "JSON file of the MCP servers to run as child processes")
	fromEnvironment(flags, "addr", "data", "database", "public-url", "demo", "mcp-config")
	addOperationsFlags(flags, &config.Operations)
	return cmd
}

func serve(ctx context.Context, config node.Config, out io.Writer) error {
	n, err := node.Start(ctx, config)
	if err != nil {
		return err
	}
	if err = greet(ctx, n, out); err == nil {
		select {
		case <-ctx.Done():
			return n.Shutdown()
		case err = <-n.Failed():
		}
	}
	return errors.Join(err, n.Close())
}

// greet prints where to go. The sign-in link is left out once there is an admin
// token or single sign-on, so that a production log holds no way in.
func greet(ctx context.Context, n *node.Node, out io.Writer) error {
	text := fmt.Sprintf("Stepwell %s is listening on %s\n\n  Console  %s/\n", n.Version, n.ListenAddr(), n.Address)
	if n.Demo {
		text += fmt.Sprintf("  Demo     %s/demo/\n", n.Address)
	}
	hasAdmin, err := n.Auth.HasAdmin(ctx)
	if err != nil {
		return err
	}
	if n.Demo || !hasAdmin && n.OIDC.Issuer == "" {
		link, err := signInLink(auth.With(ctx, auth.System), n.Auth, n.Address)
		if err != nil {
			return err
		}
		text += fmt.Sprintf("  Sign in  %s\n           (works once, within an hour; \"stepwell signin\" makes another)\n", link)
	}
	_, err = fmt.Fprintln(out, text)
	return err
}
