package cli

import (
	"github.com/spf13/pflag"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/node"
)

// addOperationsFlags adds the flags that only a deployment needs. Each has a variable too.
func addOperationsFlags(to *pflag.FlagSet, o *node.Operations) {
	flags := pflag.NewFlagSet("operations", pflag.ContinueOnError)
	flags.Var(age{&o.Keep.Runs}, "keep-runs", "delete runs this long after they end, such as 90d")
	flags.Var(age{&o.Keep.Receipts}, "keep-receipts", "delete receipts this long after they arrive")
	flags.Var(age{&o.Keep.Conversations}, "keep-conversations", "delete conversations this long after their last message")
	flags.UintVar(&o.MaxRunning, "max-running", 0, "how many runs work on this node at once (default 2000)")
	flags.UintVar(&o.MaxQueued, "max-queued", 0, "how many runs may queue before new ones get 429 (default 10000)")
	flags.DurationVar(&o.DrainDelay, "drain-delay", 0, "on shutdown, how long to keep serving while /readyz fails")
	flags.DurationVar(&o.StepGrace, "step-grace", node.DefaultStepGrace, "on shutdown, how long steps under way may take")
	flags.BoolVar(&o.Metrics, "metrics", false, "serve Prometheus metrics at /metrics, to a viewer token")
	flags.StringVar(&o.OTLPEndpoint, "otlp-endpoint", "", "send traces to this OTLP/HTTP collector")
	flags.Float64Var(&o.TraceRatio, "trace-ratio", 1, "the share of traces to keep")
	flags.StringVar(&o.OIDC.Issuer, "oidc-issuer", "", "sign in to the console through this OpenID Connect provider")
	flags.StringVar(&o.OIDC.ClientID, "oidc-client-id", "", "this server's client id; its secret goes in $STEPWELL_OIDC_CLIENT_SECRET")
	flags.StringSliceVar(&o.OIDC.Scopes, "oidc-scopes", []string{"email", "profile"}, "the scopes to ask for besides openid")
	flags.StringVar(&o.OIDC.Claim, "oidc-claim", "groups", "the ID token's claim that --oidc-role reads")
	flags.StringSliceVar(&o.OIDC.Roles, "oidc-role", nil, "VALUE=ROLE: the role of those whose claim holds VALUE; others cannot enter")
	flags.VisitAll(func(flag *pflag.Flag) { fromEnvironment(flags, flag.Name) })
	to.AddFlagSet(flags)
}

// age is a flag whose duration may be in days.
type age struct{ value *flows.Duration }

func (a age) Set(text string) error { return a.value.UnmarshalText([]byte(text)) }
func (a age) Type() string          { return "duration" }

func (a age) String() string {
	if *a.value == 0 {
		return "0"
	}
	return a.value.String()
}
