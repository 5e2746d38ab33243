package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

func tokenCommand() *cobra.Command {
	var request auth.NewToken
	create := &cobra.Command{
		Use:   "create --role ROLE",
		Short: "Create an API token in the database, and print it",
		Args:  cobra.NoArgs,
	}
	onDataFolder(create, func(ctx context.Context, service *auth.Service) (string, error) {
		issued, err := service.CreateToken(ctx, request)
		return issued.Secret, err
	})
	flags := create.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "viewer, operator, editor, admin or minter")
	flags.StringVar(&request.Name, "name", "", "who or what holds it, as records will show (default: the role)")
	flags.StringVar(&request.App, "app", "", "for a minter, the app whose tokens it issues")
	flags.DurationVar(&request.Lifetime, "expires-in", 0, "how long it lives, such as 720h (default: no expiry)")
	cobra.CheckErr(create.MarkFlagRequired("role"))

	cmd := &cobra.Command{Use: "token", Short: "Manage API tokens", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(create)
	return cmd
}

func signInCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "signin", Short: "Print a one-time link that signs you in to the console as an admin", Args: cobra.NoArgs}
	publicURL := cmd.Flags().String("public-url", "http://"+defaultAddr, "where browsers reach the server")
	fromEnvironment(cmd.Flags(), "public-url")
	onDataFolder(cmd, func(ctx context.Context, service *auth.Service) (string, error) {
		address, err := node.ParseAddress(*publicURL)
		if err != nil {
			return "", err
		}
		return signInLink(ctx, service, address)
	})
	return cmd
}

func signInLink(ctx context.Context, service *auth.Service, address node.Address) (string, error) {
	issued, err := service.NewSignIn(ctx)
	return address.String() + "/signin/" + issued.Secret, err
}

// onDataFolder makes cmd open the database itself and print what do returns. It
// works whether or not a server is running there.
func onDataFolder(cmd *cobra.Command, do func(context.Context, *auth.Service) (string, error)) {
	location := locationFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := os.Stat(filepath.Join(location.Dir, store.FileName)); location.URL == "" && errors.Is(err, os.ErrNotExist) {
			cmd.PrintErrf("Starting a new database in %s. If your server uses another, name it with --data or --database.\n", location.Dir)
		}
		db, err := location.Open(cmd.Context())
		if err != nil {
			return err
		}
		text, err := do(auth.With(cmd.Context(), auth.System), auth.NewService(db, &bus.Local{}))
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
		}
		return errors.Join(err, db.Close())
	}
}
