// Package browser drives a real Chromium for tests. One browser serves the whole
// test binary, and each test gets profiles of its own in it.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/internal/apitest"
)

var stopBrowser = func() {}

var launch = sync.OnceValues(func() (context.Context, error) {
	path, err := find()
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.WindowSize(1440, 900),
		chromedp.WSURLReadTimeout(apitest.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox refuses to run as root
		chromedp.Flag("disable-gpu", true),             // an emulated one is slower than none
		// Each window would otherwise start renderers for its address bar, at about a second each.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton"),
		// Hidden tabs are slowed down as they are for people.
		chromedp.Flag("disable-background-timer-throttling", false),
		chromedp.Flag("disable-backgrounding-occluded-windows", false),
		chromedp.Flag("disable-renderer-backgrounding", false),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), append(options, extraOptions...)...)
	ctx, stop := chromedp.NewContext(allocator)
	stopBrowser = func() { stop(); stopAllocator() }
	if err := chromedp.Do(ctx); err != nil {
		return nil, fmt.Errorf("start %s: %w", path, err)
	}
	return ctx, nil
})

func find() (string, error) {
	if path := os.Getenv("STEPWELL_CHROMIUM"); path != "" {
		return path, nil
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("these tests need Chromium: install it (apt-get install chromium), or set STEPWELL_CHROMIUM to a Chromium or Chrome program")
}

// Cleanup ends the browser. TestMain calls it after the tests.
func Cleanup() { stopBrowser() }

// Profile is a set of tabs that share cookies and storage with each other only.
type Profile struct {
	t   testing.TB
	ctx context.Context
}

// NewProfile returns an empty profile that lasts until the test ends.
func NewProfile(t testing.TB) *Profile {
	t.Helper()
	root, err := launch()
	if err != nil {
		t.Fatal(err)
	}
	// The profile lives as long as its first tab, which stays blank.
	ctx, cancel := chromedp.NewContext(root, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return &Profile{t, ctx}
}

// Open loads url in a tab of a new profile.
func Open(t testing.TB, url string) *Tab {
	t.Helper()
	return NewProfile(t).Open(url)
}

// Open loads url in a new tab.
func (p *Profile) Open(url string) *Tab {
	p.t.Helper()
	tab := p.NewTab()
	tab.Navigate(url)
	return tab
}

// NewTab opens a blank tab. The test fails if a script in it throws and nothing
// catches the error, unless [Tab.TakeErrors] claims it.
func (p *Profile) NewTab(options ...chromedp.ContextOption) *Tab {
	p.t.Helper()
	tab := &Tab{t: p.t, Profile: p}
	tab.Context, tab.Close = chromedp.NewContext(p.ctx, append(options, chromedp.WithListener(tab.hear))...)
	p.t.Cleanup(tab.finish)
	if err := chromedp.Do(tab.Context); err != nil {
		p.t.Fatal(err)
	}
	return tab
}
