package console

import (
	"net/http"
	"net/url"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/sso"
)

const attemptCookie = "stepwell_oidc"

// singleSignOn adds the way in through an identity provider, if there is one.
func (c *Console) singleSignOn() {
	if c.SSO != nil {
		c.mux.HandleFunc("GET /signin/oidc", c.leaveForProvider)
		c.mux.HandleFunc("GET "+sso.CallbackPath, c.returnFromProvider)
	}
}

func (c *Console) setAttempt(w http.ResponseWriter, value string, seconds int) {
	cookie := c.cookie(value)
	cookie.Name, cookie.Path, cookie.MaxAge = attemptCookie, c.Prefix+sso.CallbackPath, seconds
	http.SetCookie(w, cookie)
}

func (c *Console) leaveForProvider(w http.ResponseWriter, r *http.Request) {
	location, attempt, err := c.SSO.Begin(r.Context(), destination(r))
	if err != nil {
		c.finishSignIn(w, r, auth.Issued{}, err)
		return
	}
	c.setAttempt(w, attempt, int(sso.AttemptLifetime.Seconds()))
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, location, http.StatusSeeOther)
}

func (c *Console) returnFromProvider(w http.ResponseWriter, r *http.Request) {
	var attempt string
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		attempt = cookie.Value
	}
	c.setAttempt(w, "", -1)
	var session auth.Issued
	person, err := c.SSO.Finish(r.Context(), attempt, r.URL.Query())
	if err == nil {
		session, err = c.Auth.SignInVouched(r.Context(), person.Name, person.Role)
	}
	r = r.Clone(r.Context())
	r.URL.RawQuery = url.Values{"next": {person.Next}}.Encode()
	c.finishSignIn(w, r, session, err)
}
