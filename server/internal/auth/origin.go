package auth

import (
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

var defaultPorts = map[string]int{"http": 80, "https": 443}

// hostNames maps names as browsers do, which includes allowing underscores.
var hostNames = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// ParseOrigin returns an origin as a browser would send it: in lower case, without
// the default port or a final slash, and with an international name in ASCII.
func ParseOrigin(text string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case strings.Contains(text, "*"):
		return "", fmt.Errorf("%q has a wildcard; list each origin", text)
	case err != nil || defaultPorts[u.Scheme] == 0 || u.Hostname() == "":
		return "", fmt.Errorf("%q is not an origin; write it like https://app.example.com or http://localhost:3000", text)
	}
	host, err := originHost(u)
	if err != nil {
		return "", fmt.Errorf("%q is not an origin: %w", text, err)
	}
	origin := u.Scheme + "://" + host
	if u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", fmt.Errorf("an origin covers a whole site, so it has no path, query or user; write %s", origin)
	}
	return origin, nil
}

func originHost(u *url.URL) (host string, err error) {
	if ip, notIP := netip.ParseAddr(u.Hostname()); notIP == nil && ip.Is6() {
		host = "[" + ip.String() + "]"
	} else if host, err = hostNames.ToASCII(u.Hostname()); err != nil {
		return "", err
	}
	if u.Port() == "" {
		return host, nil
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil {
		return "", fmt.Errorf("port %s is out of range", u.Port())
	}
	if int(port) == defaultPorts[u.Scheme] {
		return host, nil
	}
	return fmt.Sprintf("%s:%d", host, port), nil
}

// IsLoopback reports whether a host, without its port, can only be this machine.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
