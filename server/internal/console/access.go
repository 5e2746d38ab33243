package console

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) tokenList(r *http.Request) (templ.Component, error) {
	list := templates.TokenList{Kind: cmp.Or(filter(r, "kind"), string(auth.KindAPI)), App: filter(r, "app"), User: filter(r, "user"), Paged: filter(r, "before") != ""}
	found, err := c.Auth.Tokens(r.Context(), auth.TokenFilter{Kind: auth.Kind(list.Kind), App: list.App, User: list.User, Before: filter(r, "before"), Limit: pageSize + 1})
	found, list.Next = firstPage(found, func(t auth.Token) string { return t.ID })
	list.Tokens = viewsOf(found, func(t auth.Token) templates.Token {
		return templates.Token{
			ID: t.ID, Name: t.Name, Role: cmp.Or(string(t.Role), string(t.Scope)), App: t.App, Tenant: t.Tenant, User: t.User,
			CreatedBy: t.CreatedBy, CreatedAt: t.CreatedAt, ExpiresAt: t.ExpiresAt, RevokedAt: t.RevokedAt,
		}
	})
	return templates.Tokens(list), err
}

// newToken answers its post with the secret, which exists nowhere else to be redirected to.
func (c *Console) newToken(r *http.Request) (templ.Component, error) {
	if !posted(r) {
		return templates.NewToken(templates.Form{}), nil
	}
	lifetime, err := api.TokenLifetime(filter(r, "expiresIn"))
	var issued auth.Issued
	if err == nil {
		issued, err = c.Auth.CreateToken(r.Context(), auth.NewToken{Name: filter(r, "name"), Role: auth.Role(filter(r, "role")), App: filter(r, "app"), Lifetime: lifetime})
	}
	if err != nil {
		return c.rejected(r, err, templates.NewToken)
	}
	return templates.TokenIssued(issued.Name, issued.Secret), nil
}

func (c *Console) revokeToken(r *http.Request) (templ.Component, error) {
	return goTo(backTo(r, "/tokens"), c.Auth.Revoke(r.Context(), r.PathValue("id")))
}

func (c *Console) revokeUser(r *http.Request) (templ.Component, error) {
	_, err := c.Auth.RevokeUser(r.Context(), auth.Subject{App: r.PostFormValue("app"), Tenant: r.PostFormValue("tenant"), User: r.PostFormValue("user")})
	return goTo(backTo(r, "/tokens"), err)
}

func (c *Console) audit(r *http.Request) (templ.Component, error) {
	before, _ := strconv.ParseInt(filter(r, "before"), 10, 64) // anything else is the first page
	found, err := c.Auth.Changes(r.Context(), filter(r, "target"), before, pageSize+1)
	found, next := firstPage(found, func(change auth.Change) string { return strconv.FormatInt(change.Seq, 10) })
	changes := viewsOf(found, func(change auth.Change) templates.AuditEntry { return templates.AuditEntry(change) })
	return templates.Audit(changes, filter(r, "target"), before > 0, next), err
}
