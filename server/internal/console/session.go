package console

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

const cookieName = "stepwell_session"

func sessionSecret(r *http.Request) string {
	if cookie, err := r.Cookie(cookieName); err == nil {
		return cookie.Value
	}
	return ""
}

func (c *Console) session(r *http.Request) (auth.Token, error) {
	return c.Auth.Authenticate(r.Context(), sessionSecret(r), auth.KindSession)
}

func (c *Console) cookie(secret string) *http.Cookie {
	return &http.Cookie{
		Name: cookieName, Value: secret, Path: c.Prefix + "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(c.Origin, "https:"),
	}
}

func (c *Console) askToSignIn(w http.ResponseWriter, r *http.Request) {
	form := c.Prefix + "/signin?next=" + url.QueryEscape(r.URL.RequestURI())
	if r.Header.Get("HX-Request") != "" {
		w.Header().Set("HX-Redirect", form) // a plain redirect would put the form inside the page
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	http.Redirect(w, r, form, http.StatusSeeOther)
}

// consolePath matches only what a browser cannot read as another site.
var consolePath = regexp.MustCompile(`^(/[\w:-]+)+(\?[\w%+=&.~-]*)?$`)

// destination is where the person was going before they had to sign in.
func destination(r *http.Request) string { return backTo(r, "/") }

// backTo is the console path that the request's address names as next, or else the fallback.
func backTo(r *http.Request, fallback string) string {
	if next := r.URL.Query().Get("next"); consolePath.MatchString(next) {
		return next
	}
	return fallback
}

func (c *Console) signInForm(w http.ResponseWriter, r *http.Request) {
	c.render(w, r, http.StatusOK, templates.SignIn(destination(r), ""))
}

func (c *Console) signInWithToken(w http.ResponseWriter, r *http.Request) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](r.ParseForm()); tooLarge {
		c.finishSignIn(w, r, auth.Issued{}, fault.New(fault.TooLarge, "the form is larger than %d KiB, the limit; paste only the token", maxSignInBytes>>10))
		return
	}
	session, err := c.Auth.SignIn(r.Context(), strings.TrimSpace(r.PostFormValue("token")), auth.KindAPI)
	c.finishSignIn(w, r, session, err)
}

func (c *Console) signInWithLink(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		return // a link checker must not use the link up
	}
	session, err := c.Auth.SignIn(r.Context(), r.PathValue("secret"), auth.KindSignIn)
	if fault.Is(err, fault.Unauthenticated) {
		if _, signedOut := c.session(r); signedOut == nil {
			http.Redirect(w, r, c.Prefix+destination(r), http.StatusSeeOther)
			return
		}
		err = fault.New(fault.Unauthenticated, "this link has been used or has expired")
	}
	c.finishSignIn(w, r, session, err)
}

func (c *Console) finishSignIn(w http.ResponseWriter, r *http.Request, session auth.Issued, err error) {
	if err != nil {
		e := fault.Public(c.Log, err)
		c.render(w, r, api.Status(e.Code), templates.SignIn(destination(r), "Not signed in: "+e.Message+"."))
		return
	}
	cookie := c.cookie(session.Secret)
	cookie.Expires = session.ExpiresAt
	http.SetCookie(w, cookie)
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, c.Prefix+destination(r), http.StatusSeeOther)
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	session, err := c.session(r)
	if err == nil {
		err = c.Auth.Revoke(auth.With(r.Context(), session.Principal()), session.ID)
	}
	if err != nil && !fault.Is(err, fault.Unauthenticated) {
		c.fail(w, r, err)
		return
	}
	cookie := c.cookie("")
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	http.Redirect(w, r, c.Prefix+"/signin", http.StatusSeeOther)
}
