package browser

import "github.com/chromedp/chromedp"

var extraOptions []chromedp.ExecAllocatorOption

// EnableFeatures turns on Chromium features, given with commas between them.
// TestMain calls it before any test opens a tab.
func EnableFeatures(features string) {
	extraOptions = append(extraOptions, chromedp.Flag("enable-features", features))
}
