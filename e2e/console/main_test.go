// Package console uses the console as a person does: by clicking and typing.
package console

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
)

func TestMain(m *testing.M) {
	defer server.Cleanup()
	defer browser.Cleanup()
	m.Run()
}

// inspect checks a console page on a desk and a phone, in light and dark. With
// STEPWELL_SCREENSHOTS set to a folder, it saves a picture of each.
func inspect(t *testing.T, tab *browser.Tab, name string) {
	t.Helper()
	for _, look := range []struct {
		width  int64
		scheme string
	}{{390, "dark"}, {1440, "light"}} {
		tab.Resize(look.width, 900)
		tab.PreferScheme(look.scheme)
		tab.CheckAccessibility()
		if browser.Eval[bool](tab, `document.documentElement.scrollWidth > innerWidth`) {
			t.Errorf("%s scrolls sideways at %d px", name, look.width)
		}
		if dir := os.Getenv("STEPWELL_SCREENSHOTS"); dir != "" {
			for _, scheme := range []string{"dark", "light"} {
				tab.PreferScheme(scheme)
				tab.Screenshot(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, look.width, scheme)))
			}
		}
	}
	for _, line := range tab.Console() {
		if strings.Contains(line, "Content Security Policy") {
			t.Errorf("%s: %s", name, line)
		}
	}
}

// press clicks the visible button or link that has the text or the label.
func press(t *testing.T, tab *browser.Tab, text string) {
	t.Helper()
	// A page that is on its way out may have a button of the same name.
	tab.WaitUntil(`!window.leaving && (window.onclick = ({ target, defaultPrevented }) => {
		window.leaving = !defaultPrevented && !!target.closest("a[href^='/']:not([target], [download])");
	})`)
	tab.ClickElement(`!window.leaving && document.readyState === "complete" && [...document.querySelectorAll(":popover-open, dialog[open]"), document].map((within) =>
		[...within.querySelectorAll("a, button:enabled, summary")].find((e) =>
			e.checkVisibility() && [e.innerText.trim(), e.ariaLabel].includes(` + browser.Quote(text) + `))).find(Boolean)`)
}

// named is the selector of a form's field.
func named(name string) string { return "[name=" + browser.Quote(name) + "]" }

// fill replaces a field's text by typing.
func fill(t *testing.T, tab *browser.Tab, name, text string) {
	t.Helper()
	field := "document.querySelector(" + browser.Quote(named(name)) + ")"
	tab.ClickElement(field)
	tab.Run(field + ".select()")
	tab.Type(named(name), strings.ReplaceAll(text, "\n", "\r"))
}

// choose picks the option with the label. The list that a select opens is outside the page, where no mouse reaches.
func choose(t *testing.T, tab *browser.Tab, name, label string) {
	t.Helper()
	tab.WaitUntil(`((select) => {
		select.value = [...select.options].find((option) => option.label === ` + browser.Quote(label) + `).value;
		return ["input", "change"].map((type) => select.dispatchEvent(new Event(type, { bubbles: true })));
	})(document.querySelector(` + browser.Quote(named(name)) + `))`)
}
