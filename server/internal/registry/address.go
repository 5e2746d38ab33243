package registry

import (
	"net/url"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// CheckURL records a problem at path unless address is an HTTP address that is safe to show.
func CheckURL(problems *fault.Fields, path, address string) {
	switch u, err := url.Parse(address); {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		problems.Add(path, "must be an address that begins with http:// or https:// and a fixed host")
	case u.User != nil:
		problems.Add(path, "must not hold a user or password, because it is shown and exported")
	}
}

// SameOrigin reports whether two addresses have one scheme, host and port. A
// stored secret follows an edit only then, so no edit can carry it elsewhere.
func SameOrigin(a, b string) bool {
	first, err := url.Parse(a)
	if err != nil {
		return false
	}
	second, err := url.Parse(b)
	return err == nil && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}

// CheckTimeout records a problem unless timeout is empty or a duration up to limit.
func CheckTimeout(problems *fault.Fields, timeout string, limit time.Duration) {
	if d, err := time.ParseDuration(timeout); timeout != "" && (err != nil || d <= 0 || d > limit) {
		problems.Add("timeout", `must be a duration such as "30s", and at most %.0f minutes`, limit.Minutes())
	}
}

// Timeout returns a timeout that has been checked, or standard if it is empty.
func Timeout(timeout string, standard time.Duration) time.Duration {
	if d, err := time.ParseDuration(timeout); err == nil {
		return d
	}
	return standard
}

// Source says where an entry comes from. Only the API's own can be changed through it.
type Source string

// The sources.
const (
	FromAPI         Source = "api"
	FromEnvironment Source = "environment"
	FromFile        Source = "file"
)

// Meta is what the API shows of every entry beside its specification.
type Meta struct {
	Name      string    `json:"name"`
	Source    Source    `json:"source" enum:"api,environment,file"`
	UpdatedAt time.Time `json:"updatedAt,omitzero" required:"false"`
	UpdatedBy string    `json:"updatedBy,omitempty"`
}

// Meta describes a stored entry.
func (e Entry[S]) Meta() Meta {
	return Meta{Name: e.Name, Source: FromAPI, UpdatedAt: e.UpdatedAt, UpdatedBy: e.UpdatedBy}
}
