package templates

import (
	"cmp"
	"slices"
	"time"
)

// ResourceKind is a kind of thing that is kept by name and edited in one form.
type ResourceKind struct {
	Section, Noun, Path string
	// Role may create, change and delete one.
	Role string
	// Private keeps those without the Role from reading too.
	Private bool
	// Lead heads the list, Advice fills it when it is empty, and Warning says what deleting one does.
	Lead, Advice, Warning string
	// Variant names the field that picks among Variants, which have different forms.
	Variant  string
	Variants []Option
	// Parts says that each thing has all the variants, so that readers may turn to each too.
	Parts bool
}

// NewPath is where a new one is made. It lies outside Path, where any word may be a name.
func (k ResourceKind) NewPath() string { return "/new/" + k.Noun }

// Choose returns the variant that is wanted if there is such a one, and else the first.
func (k ResourceKind) Choose(wanted string) string {
	return k.Variants[max(0, slices.IndexFunc(k.Variants, func(o Option) bool { return o.Value == wanted }))].Value
}

// ResourceRow is one line of a list.
type ResourceRow struct {
	Name, Tag, About string
	Cells            []string
	Changed          time.Time
}

// Resource is the page of one thing, or of a new one if it has no name.
type Resource struct {
	ResourceKind
	Name, Tag, Remark string
	// Chosen is the variant whose fields these are.
	Chosen string
	Fields []Field
	// Rows are the fields of each item of a list, to which the button AddRow adds one.
	Rows                        [][]Field
	RowsTitle, RowsHint, AddRow string
	// Fixed is set for what the server's own configuration defines.
	Fixed, Saved bool
	// Earlier is set when the fields are those of an earlier generation.
	Earlier bool

	Changed     time.Time
	ChangedBy   string
	Facts       []ResourceFact
	Actions     []ResourceAction
	Result      *ResourceResult
	Submissions []Work
}

// Stamp changes whenever the stored thing does. It is empty unless the fields show that thing.
func (r Resource) Stamp() string {
	if r.Earlier || r.Changed.IsZero() {
		return ""
	}
	return r.Changed.UTC().Format(time.RFC3339Nano)
}

// ResourceFact is shown unless it has no text, as a link if it has a path.
type ResourceFact struct {
	Name, Text, Path string
	Query            []string
}

// ResourceAction is a button for those who have the role. Its path follows the resource's own.
type ResourceAction struct{ Label, Path, Role string }

// ResourceResult is what came of an action.
type ResourceResult struct {
	OK    bool
	Title string
	Lines []string
}

func (r Resource) title() string { return cmp.Or(r.Name, "New "+r.Noun) }

func (r Resource) ownPath() string {
	if r.Name == "" {
		return r.NewPath()
	}
	return r.Path + "/" + r.Name
}
