package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// maxFormBytes is room for the largest thing that a signed-in person posts: a WASI module, or a flow with its YAML.
const maxFormBytes = 48 << 20

// A view answers someone who is signed in, with a page, or with what goTo or rejected returns.
type view func(*http.Request) (templ.Component, error)

// route serves a pattern such as "POST /flows/{id}/publish" to those who have the role.
func (c *Console) route(pattern string, role auth.Role, v view) {
	c.Routes[pattern] = role
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		session, err := c.session(r)
		if fault.Is(err, fault.Unauthenticated) {
			c.askToSignIn(w, r)
			return
		}
		r = r.WithContext(auth.With(r.Context(), session.Principal()))
		if err == nil && !session.Principal().Can(role) {
			err = fault.New(fault.Forbidden, "this needs the %s role, and you have the %s role", role, session.Role)
		}
		if err == nil {
			err = readForm(w, r)
		}
		var component templ.Component
		if err == nil {
			component, err = v(r)
		}
		c.answer(w, r, component, err)
	})
}

// readForm parses a post. Browsers send each line break as CR LF, which nobody typed.
func readForm(w http.ResponseWriter, r *http.Request) error {
	if r.Method != http.MethodPost {
		return nil
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	err := r.ParseForm()
	if err == nil {
		err = r.ParseMultipartForm(maxFormBytes)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fault.New(fault.TooLarge, "the form is larger than %d MiB, the limit", maxFormBytes>>20)
	} else if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return fault.New(fault.Malformed, "the form cannot be read: %v", err)
	}
	for name, values := range r.PostForm {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
		r.Form[name] = values
	}
	return nil
}

func (c *Console) answer(w http.ResponseWriter, r *http.Request, component templ.Component, err error) {
	if err != nil {
		c.fail(w, r, err)
		return
	}
	switch reply := component.(type) {
	case redirect:
		http.Redirect(w, r, c.Prefix+reply.path, http.StatusSeeOther)
	case withStatus:
		c.render(w, r, reply.status, reply.Component)
	default:
		c.render(w, r, http.StatusOK, component)
	}
}

type redirect struct {
	templ.Component
	path string
}

// goTo ends a post by leading to a console path, unless there was an error.
func goTo(path string, err error) (templ.Component, error) { return redirect{path: path}, err }

type withStatus struct {
	templ.Component
	status int
}

// rejected shows a form again, with what was typed and what a service had against it.
func (c *Console) rejected(r *http.Request, err error, page func(templates.Form) templ.Component) (templ.Component, error) {
	e := fault.Public(c.Log, err)
	return withStatus{page(templates.Form{Values: r.PostForm, Message: e.Message, Problems: problemsOf(e)}), api.Status(e.Code)}, nil
}

func problemsOf(e *fault.Error) (problems flows.Problems) {
	for _, field := range e.Fields {
		problems.Add(field.Path, "%s", field.Message)
	}
	return problems
}
