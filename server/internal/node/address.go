package node

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// Address is where people reach a server.
type Address struct {
	Origin string
	// Prefix is a path without a final slash, or empty.
	Prefix string
}

func (a Address) String() string { return a.Origin + a.Prefix }

var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// ParseAddress reads a public URL.
func ParseAddress(publicURL string) (Address, error) {
	u, err := url.Parse(strings.TrimSpace(publicURL))
	if err == nil && u.User == nil && u.RawQuery == "" && u.Fragment == "" {
		prefix := strings.TrimRight(u.Path, "/")
		if origin, err := auth.ParseOrigin(u.Scheme + "://" + u.Host); err == nil && plainPath.MatchString(prefix) {
			return Address{origin, prefix}, nil
		}
	}
	return Address{}, fmt.Errorf("%q is not a public URL; write it like https://example.com or https://example.com/stepwell", publicURL)
}

// listen binds the server's socket, and works out its address where none is given.
func listen(config Config) (net.Listener, Address, error) {
	host, _, err := net.SplitHostPort(config.Addr)
	if err != nil {
		return nil, Address{}, fmt.Errorf("%q is not an address to listen on; write it like 127.0.0.1:8420", config.Addr)
	}
	var public Address
	if config.PublicURL != "" {
		if public, err = ParseAddress(config.PublicURL); err != nil {
			return nil, Address{}, err
		}
	}
	if config.Demo && (!auth.IsLoopback(host) || public.Origin != "" && !public.isLoopback()) {
		return nil, Address{}, errors.New("the demo gives a token to anyone who asks, so --demo needs a loopback --addr and --public-url, such as 127.0.0.1:8420")
	}
	if config.Listen == nil {
		config.Listen = net.Listen
	}
	listener, err := config.Listen("tcp", config.Addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, Address{}, fmt.Errorf("%s is in use; stop what is listening there, or choose another --addr", config.Addr)
	} else if err != nil {
		return nil, Address{}, err
	}
	if public.Origin == "" {
		if ip := listener.Addr().(*net.TCPAddr).IP; ip.IsUnspecified() {
			host = "localhost"
		}
		public.Origin = localOrigin(host, listener)
	}
	return listener, public, nil
}

func localOrigin(host string, listener net.Listener) string {
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	return "http://" + strings.TrimSuffix(net.JoinHostPort(host, port), ":80")
}

func (a Address) isLoopback() bool {
	u, err := url.Parse(a.Origin)
	return err == nil && auth.IsLoopback(u.Hostname())
}

// strip takes requests with or without the prefix, since proxies differ in
// whether they pass it on.
func (a Address) strip(next http.Handler) http.Handler {
	stripped := http.StripPrefix(a.Prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case a.Prefix != "" && r.URL.Path == a.Prefix:
			http.Redirect(w, r, a.Prefix+"/", http.StatusFound)
		case a.Prefix != "" && strings.HasPrefix(r.URL.Path, a.Prefix+"/"):
			stripped.ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
