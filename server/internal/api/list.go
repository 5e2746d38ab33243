package api

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Paging is embedded in the input of a route that lists. The handler fetches up
// to Fetch items that follow After, and gives them to [NewList].
type Paging struct {
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"The most items in one page."`
	Cursor string `query:"cursor" maxLength:"2048" doc:"Where to go on from. Follow nextLink instead of setting it."`

	after string
	link  url.URL
}

const badCursor = "is not a cursor that this list gave; follow nextLink"

// Resolve implements huma.Resolver.
func (p *Paging) Resolve(ctx huma.Context) []error {
	after, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil {
		return []error{&huma.ErrorDetail{Location: "query.cursor", Message: badCursor}}
	}
	asked := ctx.URL()
	p.after, p.link = string(after), url.URL{Path: apiOf(ctx).Prefix + asked.Path, RawQuery: asked.RawQuery}
	return nil
}

// After returns the key of the item that ended the page before, or "" for the first page.
func (p Paging) After() string { return p.after }

// AfterInt is After for lists whose keys are positive numbers. It is 0 for the first page.
func (p Paging) AfterInt() (int64, error) {
	if p.after == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(p.after, 10, 64)
	if err != nil {
		return 0, fault.Fields{{Path: "query.cursor", Message: badCursor}}.Err("the request has 1 problem")
	}
	return n, nil
}

// Fetch is how many items to read: one more than fits, which shows whether a page follows.
func (p Paging) Fetch() int { return p.Limit + 1 }

// List is one page of a list.
type List[T any] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink,omitempty" doc:"The path and query of the next page. The last page has none."`
}

// ListAll reads every page of the list at path, through a client's call.
func ListAll[T any](ctx context.Context, call func(ctx context.Context, method, path string, body, out any) error, path string) (all []T, _ error) {
	route, _, _ := strings.Cut(path, "?")
	for {
		var list List[T]
		if err := call(ctx, http.MethodGet, path, nil, &list); err != nil {
			return nil, err
		}
		if all = append(all, list.Value...); list.NextLink == "" {
			return all, nil
		}
		_, query, _ := strings.Cut(list.NextLink, "?") // the link's path has the server's prefix, and the client adds that
		path = route + "?" + query
	}
}

// NewList makes a page of the items fetched. Key gives what After will return
// when the next page is asked for.
func NewList[T any](p Paging, items []T, key func(T) string) *JSON[List[T]] {
	return newPage(p, items[:min(len(items), p.Limit)], len(items) > p.Limit, key)
}

const (
	// maxPageBytes ends a page of large items early.
	maxPageBytes = 8 << 20
	// sizedBatch is how many such items are read at a time.
	sizedBatch = 25
)

// sizedList makes a page of items that may be megabytes each. Fetch returns up to
// limit items that follow the one with the given key.
func sizedList[T any](p Paging, key func(T) string, fetch func(after string, limit int) ([]T, error)) (*JSON[List[T]], error) {
	var items []T
	for after, size := p.After(), 0; ; after = key(items[len(items)-1]) {
		limit := min(sizedBatch, p.Fetch()-len(items))
		batch, err := fetch(after, limit)
		if err != nil {
			return nil, err
		}
		for _, item := range batch {
			if len(items) == p.Limit || size > maxPageBytes {
				return newPage(p, items, true, key), nil
			}
			encoded, err := json.Marshal(item)
			if err != nil {
				return nil, err
			}
			items, size = append(items, item), size+len(encoded)
		}
		if len(batch) < limit {
			return newPage(p, items, false, key), nil
		}
	}
}

// newPage is NewList for a service that ends its pages itself.
func newPage[T any](p Paging, items []T, more bool, key func(T) string) *JSON[List[T]] {
	list := List[T]{Value: append([]T{}, items...)}
	if more {
		query := p.link.Query()
		query.Set("cursor", base64.RawURLEncoding.EncodeToString([]byte(key(items[len(items)-1]))))
		p.link.RawQuery = query.Encode()
		list.NextLink = p.link.String()
	}
	return &JSON[List[T]]{Body: list}
}
