package flows

import (
	"reflect"

	"github.com/tidwall/gjson"
)

// Member is one field of an authored object, as its struct tags describe it.
type Member struct {
	Name, Doc string
	Type      reflect.Type
	Required  bool
	// Selects is set for the field that chooses the object's variant.
	Selects bool
	// Values lists what an enum allows.
	Values []string
}

// Members lists the fields of a tagged struct that apply to the variant which object selects.
func Members(t reflect.Type, object gjson.Result) (members []Member) {
	shape := shapeOf(t)
	variant := shape.variantIn(object)
	for _, f := range shape.fields {
		if f.variants == nil || variant != "" && f.belongsTo(variant) {
			members = append(members, Member{
				Name: f.name, Doc: f.tag.Get("doc"), Type: t.FieldByIndex(f.index).Type,
				Required: f.required, Selects: f == shape.selector, Values: listTag(f.tag, "enum"),
			})
		}
	}
	return members
}
