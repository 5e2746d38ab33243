package page

import "slices"

// A Primitive is what an action does to its element, as a person's input would.
type Primitive string

// The primitives.
const (
	Click    Primitive = "click"
	Type     Primitive = "type"
	Select   Primitive = "select"
	Check    Primitive = "check"
	Press    Primitive = "press"
	Hover    Primitive = "hover"
	Scroll   Primitive = "scroll"
	Navigate Primitive = "navigate"
)

var primitives = []Primitive{Click, Type, Select, Check, Press, Hover, Scroll, Navigate}

// Param returns the argument that the primitive takes, if it takes one.
func (p Primitive) Param() (Param, bool) {
	switch p {
	case Type:
		return Param{Name: "text", Label: "The text to enter", Type: scalar}, true
	case Select:
		return Param{Name: "value", Label: "The value or label of the option", Type: choice}, true
	case Check:
		return Param{Name: "checked", Type: Boolean}, true
	case Press:
		return Param{Name: "key", Label: "A key, such as Enter or Control+s", MinLength: 1}, true
	case Scroll:
		return Param{Name: "to", Optional: true, Options: []any{"top", "up", "down", "bottom"}}, true
	}
	return Param{}, false
}

// SetsValue reports whether the primitive leaves a value that can be read back.
func (p Primitive) SetsValue() bool { return p == Type || p == Select || p == Check }

// WithParam returns the declared params, and the primitive's own unless they
// already describe it.
func (p Primitive) WithParam(declared []Param) []Param {
	own, takes := p.Param()
	if !takes || slices.ContainsFunc(declared, func(d Param) bool { return d.Name == own.Name }) {
		return declared
	}
	return append(slices.Clip(declared), own)
}
