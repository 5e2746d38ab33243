package doctor

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

func isLocal(address string) bool {
	u, err := url.Parse(address)
	return err == nil && auth.IsLoopback(u.Hostname())
}

func (d *Doctor) origins(ctx context.Context, n *notes, asked string) error {
	apps, err := d.Auth.Apps(ctx, "", everything)
	if err != nil {
		return err
	}
	if len(apps) == 0 {
		n.add(Warning, "register yours under Apps in the console", "there is no app, so no page can connect")
	}
	for _, app := range apps {
		d.checkApp(n, app)
	}
	if asked == "" {
		return nil
	}
	origin, err := auth.ParseOrigin(asked)
	if err != nil {
		n.add(Problem, "give --origin as the page's location.origin shows it", "%v", err)
	} else if i := slices.IndexFunc(apps, func(app auth.App) bool { return app.Allow(origin) == nil }); i < 0 {
		n.add(Problem, "add it to your app's origins; scheme, host and port must all match", "no app allows %s", origin)
	} else {
		n.ok("%s may connect as app %s", origin, apps[i].Name)
	}
	return nil
}

func (d *Doctor) checkApp(n *notes, app auth.App) {
	before := len(n.findings)
	if len(app.Origins) == 0 {
		n.add(Warning, "add the origins that serve it", "app %s has no origin, so its pages cannot connect", app.Name)
	}
	for _, origin := range app.Origins {
		switch {
		case isLocal(d.PublicURL) && !isLocal(origin):
			n.add(Warning, "set --public-url to the address at which browsers reach the server", "app %s is served from %s, but the server calls itself %s", app.Name, origin, d.PublicURL)
		case strings.HasPrefix(origin, "https:") && strings.HasPrefix(d.PublicURL, "http:") && !isLocal(d.PublicURL):
			n.add(Problem, "serve Stepwell over https, and say so in --public-url", "browsers will not let %s connect to %s", origin, d.PublicURL)
		case strings.HasPrefix(origin, "http:") && !isLocal(origin):
			n.add(Warning, "serve the app over https", "app %s allows %s, where page tokens travel unencrypted", app.Name, origin)
		}
	}
	if len(n.findings) == before {
		n.ok("app %s allows %s", app.Name, strings.Join(app.Origins, ", "))
	}
}
