package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// MaxBodyBytes bounds a request's body unless its route says otherwise.
const MaxBodyBytes = 4 << 20

// BodyTimeout is how long any request may take to arrive.
const BodyTimeout = time.Minute

// PageOnly stands in for the role of a route that only a page token may call, because
// it is the person's own doing. Their agent's token may not.
const PageOnly auth.Role = "page"

// Op describes a route.
type Op struct {
	ID, Method, Path string
	Tag, Summary     string
	Description      string
	// Role is the least role that may call. It is required.
	Role auth.Role
	// Users admits page and agent tokens too. The handler must then keep them to
	// their own subject, with [auth.Principal.Reaches].
	Users bool
	// Stream ends the handler's context when the caller's token expires or is
	// revoked, and when the server shuts down.
	Stream bool
	// Status is that of success: by default 200, or 204 when there is no body.
	Status       int
	MaxBodyBytes int64
	// Adjust may change anything else about the operation before it is added.
	Adjust func(*huma.Operation)
}

// JSON is the input or output of a route that has only a body.
type JSON[T any] struct{ Body T }

// Reply wraps a service's result as the output of a route.
func Reply[T any](body T, err error) (*JSON[T], error) {
	return &JSON[T]{Body: body}, err
}

// Route adds a route. The handler runs only for a caller that op admits, whom
// auth.From gives, and with input that fits In. Its fault errors become problem
// responses; any other error is logged and answered with 500.
func Route[In, Out any](a *API, op Op, handler func(context.Context, *In) (*Out, error)) {
	huma.Register(a.huma, a.operation(op), func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, a.problem(err)
		}
		return out, nil
	})
}

func (a *API) operation(op Op) huma.Operation {
	if op.Role != PageOnly && !slices.Contains(auth.Roles, op.Role) {
		panic(fmt.Sprintf("route %s %s declares no role", op.Method, op.Path))
	}
	if doc := a.OpenAPI(); !slices.ContainsFunc(doc.Tags, func(tag *huma.Tag) bool { return tag.Name == op.Tag }) {
		doc.Tags = append(doc.Tags, &huma.Tag{Name: op.Tag})
	}
	access := fmt.Sprintf("Needs the %s role.", op.Role)
	if op.Role == PageOnly {
		access = "Needs a page token, and reaches only what is its user's."
	} else if op.Users {
		access += " A page or agent token may also call it, for its own user."
	}
	operation := huma.Operation{
		OperationID:     op.ID,
		Method:          op.Method,
		Path:            op.Path,
		Tags:            []string{op.Tag},
		Summary:         op.Summary,
		Description:     access + "\n\n" + op.Description,
		DefaultStatus:   op.Status,
		MaxBodyBytes:    cmp.Or(op.MaxBodyBytes, MaxBodyBytes),
		BodyReadTimeout: BodyTimeout,
		Errors:          []int{401, 403},
		Security:        []map[string][]string{{"token": {}}},
		Extensions:      map[string]any{"x-role": op.Role, "x-users": op.Users},
		Metadata:        map[string]any{apiKey: a},
		Middlewares:     huma.Middlewares{a.guard(op)},
	}
	operation.Responses = map[string]*huma.Response{"default": a.problemResponse()}
	if op.Adjust != nil {
		op.Adjust(&operation)
	}
	return operation
}

const apiKey = "api"

// apiOf returns the API that is serving a request.
func apiOf(ctx huma.Context) *API {
	return ctx.Operation().Metadata[apiKey].(*API)
}
