package flows

import (
	"encoding"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
)

// value reads one JSON value by the Go type of into, within the constraints of tag.
func (d *decoder) value(path string, value gjson.Result, into reflect.Value, tag reflect.StructTag) {
	if into.Type() == rawType {
		into.SetBytes([]byte(value.Raw))
		return
	}
	if text, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		if err := text.UnmarshalText([]byte(page.Clip(value.String(), 80))); err != nil {
			d.problems.Add(path, "%v", err)
		}
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(path, value, into.Elem(), tag)
	case reflect.Struct:
		if d.expect(value.IsObject(), path, value, "an object") {
			d.object(path, value, into)
		}
	case reflect.Map:
		if d.expect(value.IsObject(), path, value, "an object") {
			d.dictionary(path, value, into, tag)
		}
	case reflect.Slice:
		if d.expect(value.IsArray(), path, value, "a list") {
			d.list(path, value, into, tag)
		}
	case reflect.String:
		d.text(path, value, into, tag)
	case reflect.Bool:
		if d.expect(value.IsBool(), path, value, "true or false") {
			into.SetBool(value.Bool())
		}
	case reflect.Int, reflect.Int64, reflect.Float64:
		if d.expect(value.Type == gjson.Number, path, value, "a number") {
			d.number(path, value.Num, into, tag)
		}
	default:
		if json.Unmarshal([]byte(value.Raw), into.Addr().Interface()) != nil {
			d.problems.Add(path, "holds a value that is out of range")
		}
	}
}

func (d *decoder) expect(fits bool, path string, value gjson.Result, wanted string) bool {
	if !fits {
		d.problems.Add(path, "must be %s, not %s", wanted, describe(value))
	}
	return fits
}

// describe names a value's type. It never repeats a text, which may be a secret.
func describe(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "an object"
	case value.IsArray():
		return "a list"
	case value.Type == gjson.String:
		return "text"
	case value.Type == gjson.Number:
		return "a number"
	}
	return value.Raw
}

func (d *decoder) list(path string, value gjson.Result, into reflect.Value, tag reflect.StructTag) {
	count := int(value.Get("#").Int())
	if most := bound(tag, "maxItems", maxListItems); float64(count) > most {
		d.problems.Add(path, "has %d items, and the limit is %.0f", count, most)
		d.oversize = true
		return
	}
	if least := bound(tag, "minItems", 0); float64(count) < least {
		d.problems.Add(path, "must have at least %s", page.Count(int(least), "item"))
	}
	into.Set(reflect.MakeSlice(into.Type(), count, count))
	value.ForEach(func(i, item gjson.Result) bool {
		d.value(index(path, int(i.Num)), item, into.Index(int(i.Num)), tag)
		return !d.problems.full()
	})
}

// maxListItems bounds a list whose field states no limit of its own.
const maxListItems = 10_000

func (d *decoder) dictionary(path string, value gjson.Result, into reflect.Value, tag reflect.StructTag) {
	into.Set(reflect.MakeMap(into.Type()))
	value.ForEach(func(key, child gjson.Result) bool {
		item := reflect.New(into.Type().Elem()).Elem()
		d.value(member(path, key.Str), child, item, "")
		into.SetMapIndex(reflect.ValueOf(key.Str), item)
		return !d.problems.full()
	})
	if most := bound(tag, "maxProperties", math.Inf(1)); float64(into.Len()) > most {
		d.problems.Add(path, "has %d fields, and the limit is %.0f", into.Len(), most)
	}
}

func (d *decoder) text(path string, value gjson.Result, into reflect.Value, tag reflect.StructTag) {
	if value.Type == gjson.JSON || value.Type == gjson.Null {
		d.expect(false, path, value, "text")
		return
	}
	text := value.Str
	if value.Type != gjson.String {
		text = value.Raw
	}
	into.SetString(text)
	values, format := listTag(tag, "enum"), formats[tag.Get("format")]
	length, most := float64(utf8.RuneCountInString(text)), bound(tag, "maxLength", math.Inf(1))
	switch {
	case values != nil && !slices.Contains(values, text):
		d.problems.Add(path, "must be one of %s%s", strings.Join(values, ", "), page.Suggest(text, values))
	case format.valid != nil && !format.valid(text):
		d.problems.Add(path, "%s", format.complaint(text))
	case value.Type != gjson.String:
		d.problems.Add(path, "must be text, not %s; put it in quotes", describe(value))
	case length > most:
		d.problems.Add(path, "has %.0f characters, and the limit is %.0f", length, most)
	case length < bound(tag, "minLength", 0):
		d.problems.Add(path, "must have at least %s", page.Count(int(bound(tag, "minLength", 0)), "character"))
	case strings.ContainsRune(text, 0):
		d.problems.Add(path, "holds a NUL character; remove it")
	}
}

// maxExact is the largest whole number that a JSON number holds exactly everywhere.
const maxExact = 1<<53 - 1

func (d *decoder) number(path string, n float64, into reflect.Value, tag reflect.StructTag) {
	least, most := bound(tag, "minimum", -maxExact), bound(tag, "maximum", maxExact)
	switch {
	case (n < least || n > most) && tag.Get("minimum") != "" && tag.Get("maximum") != "":
		d.problems.Add(path, "must be from %s to %s", page.Text(least), page.Text(most))
	case n < least:
		d.problems.Add(path, "must be at least %s", page.Text(least))
	case n > most:
		d.problems.Add(path, "must be at most %s", page.Text(most))
	case into.CanFloat():
		into.SetFloat(n)
	case n != math.Trunc(n):
		d.problems.Add(path, "must be a whole number")
	default:
		into.SetInt(int64(n))
	}
}

func bound(tag reflect.StructTag, name string, fallback float64) float64 {
	text := tag.Get(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic("flows: the tag " + name + " is not a number: " + text)
	}
	return n
}
