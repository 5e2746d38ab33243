package controls

import (
	"os"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

var soaking = os.Getenv("STEPWELL_SOAK") == "1"

// repeat runs a check some times at full speed, and once on a CPU that is six
// times slower. A soak runs it 100 times at each speed.
func repeat(f fixture, times int, check func()) {
	f.t.Helper()
	for _, pass := range []struct{ slowdown, times int }{{1, times}, {6, 1}} {
		if soaking {
			pass.times = 100
		}
		params := emulation.SetCPUThrottlingRateParams{Rate: float64(pass.slowdown)}
		if _, err := chromedp.Call(f.Context, emulation.SetCPUThrottlingRate, params); err != nil {
			f.t.Fatal(err)
		}
		for i := range pass.times {
			if check(); f.t.Failed() {
				f.t.Fatalf("in run %d at 1/%d of the CPU's speed", i+1, pass.slowdown)
			}
			if (i+1)%25 == 0 {
				f.t.Logf("%d runs held at 1/%d of the CPU's speed", i+1, pass.slowdown)
			}
		}
	}
}
