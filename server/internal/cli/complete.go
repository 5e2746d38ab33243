package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/resources"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// completionPatience is how long a press of Tab may wait for the server.
const completionPatience = 2 * time.Second

var runStatuses = []runs.Status{
	runs.Pending, runs.Running, runs.WaitingForInput, runs.WaitingForPage, runs.Sleeping,
	runs.Succeeded, runs.Failed, runs.Cancelled, runs.TimedOut,
}

// addCompletions tells shells what may follow cmd and its subcommands. What is
// not named here completes to nothing, where a shell would offer files.
func (p Process) addCompletions(cmd *cobra.Command) {
	definitions := cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	anyFile := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	arguments := map[string]cobra.CompletionFunc{
		"validate": definitions,
		"apply":    definitions,
		"backup":   firstOnly(anyFile),
		"restore":  firstOnly(anyFile),
		"export":   p.fromServer(lookup.resources),
		"run":      firstOnly(p.fromServer(lookup.flows)),
		"runs":     firstOnly(p.fromServer(runsThat(func(runs.Status) bool { return true }))),
		"watch":    firstOnly(p.fromServer(runsThat(func(runs.Status) bool { return true }))),
		"retry":    firstOnly(p.fromServer(runsThat(func(s runs.Status) bool { return s.Ended() && s != runs.Succeeded }))),
		"cancel":   firstOnly(p.fromServer(runsThat(func(s runs.Status) bool { return !s.Ended() }))),
		"answer":   p.fromServer(lookup.answers),
	}
	values := map[string]cobra.CompletionFunc{
		"data":       folders,
		"dir":        folders,
		"mcp-config": cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveFilterFileExt),
		"role":       oneOf(auth.Roles),
		"status":     oneOf(runStatuses),
		"flow":       p.fromServer(lookup.flows),
		"version":    p.fromServer(lookup.versions),
		"app":        p.fromServer(lookup.apps),
		"question":   p.fromServer(lookup.questions),
	}
	cmd.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	cmd.ValidArgsFunction = arguments[cmd.Name()]
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := values[flag.Name]; complete != nil {
			cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
		}
	})
	for _, sub := range cmd.Commands() {
		p.addCompletions(sub)
	}
}

func oneOf[T ~string](values []T) cobra.CompletionFunc {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

// plainCompletion is a word, with any description, that no shell reads as code.
// A choice's options may be a model's text.
var plainCompletion = regexp.MustCompile(`^\w[\w.+/%-]*(\t[\w., -]*)?$`)

// fromServer completes from the server that the command would call. One that
// cannot be reached gives nothing, and no message.
func (p Process) fromServer(find func(lookup) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if p.applyEnvironment(cmd.Flags()) != nil || cmd.Flag("url") == nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		server := &client{url: cmd.Flag("url").Value.String(), token: cmd.Flag("token").Value.String()}
		return slices.DeleteFunc(find(lookup{ctx, server, args, typed}), func(found string) bool {
			return !plainCompletion.MatchString(found) || !strings.HasPrefix(found, typed)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// A lookup finds the words that may follow args, of which typed is the start.
type lookup struct {
	ctx    context.Context
	server *client
	args   []string
	typed  string
}

// pick returns what a gjson path selects from the first page of a list.
func (l lookup) pick(route string, query url.Values, path string) (words []string) {
	var list json.RawMessage
	if err := l.server.call(l.ctx, http.MethodGet, route+"?limit=1000&"+query.Encode(), nil, &list); err != nil {
		return nil
	}
	for _, found := range gjson.GetBytes(list, "value."+path).Array() {
		words = append(words, found.String())
	}
	return words
}

func (l lookup) flows() []string {
	return l.pick("/api/flows", url.Values{"search": {l.typed}}, "#.id")
}

func (l lookup) apps() []string { return l.pick("/api/apps", nil, "#.name") }

func (l lookup) versions() []string {
	if len(l.args) == 0 {
		return nil
	}
	return l.pick("/api/flows/"+url.PathEscape(l.args[0])+"/versions", nil, "#.version")
}

// resources gives the kinds, and after KIND/ the names of that kind.
func (l lookup) resources() (selectors []string) {
	kind, _, named := strings.Cut(l.typed, "/")
	for name, route := range resources.Routes() {
		if !named {
			selectors = append(selectors, name)
		} else if strings.EqualFold(name, kind) {
			for _, resource := range l.pick(route, nil, "#.name") {
				selectors = append(selectors, kind+"/"+resource)
			}
		}
	}
	return selectors
}

// runsThat offers those of the latest runs whose status fits.
func runsThat(fits func(runs.Status) bool) func(lookup) []string {
	return func(l lookup) (ids []string) {
		for _, run := range l.pick("/api/flowRuns", url.Values{"topLevel": {"true"}}, "#.[id,flowId,status]") {
			if fields := gjson.Parse(run).Array(); fits(runs.Status(fields[2].Str)) {
				ids = append(ids, cobra.CompletionWithDesc(fields[0].Str, fields[1].Str+", "+fields[2].Str))
			}
		}
		return ids
	}
}

func (l lookup) questions() []string {
	if len(l.args) == 0 {
		return nil
	}
	return l.pick(runPath(l.args[0])+"/inputs", url.Values{"status": {"open"}}, "#.id")
}

// answers gives the runs that have a question, and then the values that it takes.
func (l lookup) answers() (values []string) {
	switch len(l.args) {
	case 0:
		return l.pick("/api/inputs", nil, "#.rootRunId")
	case 1:
		inputs, _ := l.server.openInputs(l.ctx, l.args[0]) // with an error there is nothing to offer
		for _, input := range inputs {
			if values = append(values, input.Options...); input.Type == flows.InputConfirmation {
				values = append(values, "yes", "no")
			}
		}
	}
	return values
}
