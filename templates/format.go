package templates

import (
	"fmt"
	"strings"

	"github.com/a-h/templ"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stepwell-run/stepwell/flows/exact"
)

// duration spells milliseconds to about three figures.
func duration(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 60_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return fmt.Sprintf("%.1f min", ms/60_000)
}

// jsonText spells a value as JSON, so that "1", 1 and "" stay apart. Markup is
// left as it is here and escaped when it is rendered.
func jsonText(v any, indent string) string {
	text, err := exact.Indent(v, indent)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// person spells a user, with their tenant if they have one.
func person(tenant, user string) string {
	switch {
	case user == "":
		return "unknown"
	case tenant == "":
		return user
	}
	return user + " (" + tenant + ")"
}

var english = message.NewPrinter(language.English)

// figure spells a count with separators between its thousands.
func figure(n int64) string { return english.Sprint(n) }

// sentence is the class that gives a text its capital, unless it begins by quoting what someone typed.
func sentence(text string) templ.KeyValue[string, bool] {
	return templ.KV("sentence", !strings.HasPrefix(text, `"`))
}
