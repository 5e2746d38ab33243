package sso

import (
	"fmt"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

func parseRoles(rules []string) (map[string]auth.Role, error) {
	roles := map[string]auth.Role{}
	for _, rule := range rules {
		cut := strings.LastIndexByte(rule, '=')
		value, role := strings.TrimSpace(rule[:max(cut, 0)]), auth.Role(strings.TrimSpace(rule[cut+1:]))
		if value == "" || !(auth.Principal{Role: role}).Can(auth.Viewer) {
			return nil, fmt.Errorf("--oidc-role %q must be VALUE=ROLE, where ROLE is viewer, operator, editor or admin", rule)
		}
		roles[value] = higher(roles[value], role)
	}
	return roles, nil
}

func higher(a, b auth.Role) auth.Role {
	if b == "" || (auth.Principal{Role: a}).Can(b) {
		return a
	}
	return b
}

// roleOf is the highest that any value of the claim gives, or empty.
func (p *Provider) roleOf(claims map[string]any) (role auth.Role) {
	claim := lookUp(claims, p.Claim)
	if p.Claim == "email" {
		claim = verifiedEmail(claims)
	}
	values, many := claim.([]any)
	if !many {
		values = []any{claim}
	}
	for _, value := range values {
		if text, ok := value.(string); ok {
			role = higher(role, p.roles[text])
		}
	}
	return role
}

// lookUp takes a name whole, as some are URLs, and otherwise as a dotted path.
func lookUp(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	first, rest, _ := strings.Cut(name, ".")
	if inner, ok := claims[first].(map[string]any); ok {
		return lookUp(inner, rest)
	}
	return nil
}

// verifiedEmail is empty for an address that the person may simply have typed.
func verifiedEmail(claims map[string]any) string {
	if email, _ := claims["email"].(string); claims["email_verified"] == true || claims["email_verified"] == "true" {
		return email
	}
	return ""
}

// nameOf is how records name the person. No token's name holds a colon.
func nameOf(claims map[string]any) string {
	if email := verifiedEmail(claims); email != "" {
		return "oidc:" + email
	}
	return fmt.Sprint("oidc:", claims["sub"])
}
