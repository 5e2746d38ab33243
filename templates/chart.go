package templates

import (
	"fmt"
	"math"
	"strings"
)

// chart is values over time, as stacked bars or as lines. It is drawn with each
// step one unit wide and the top 100 units up, and stretched to fit.
type chart struct {
	title string
	// headline is the first series' value for the whole period, unless it is set.
	headline string
	bars     bool
	spell    func(float64) string
	series   []series
}

// series has a value for each step and for the whole, or NaN where there is none.
type series struct {
	name   string
	tone   tone
	values []float64
	whole  float64
}

func (c chart) text(v float64) string {
	if math.IsNaN(v) {
		return "–"
	}
	return c.spell(v)
}

// top is a round number that no value passes.
func (c chart) top() float64 {
	most := 1.0
	for i := range c.series[0].values {
		stack := 0.0
		for _, s := range c.series {
			if v := s.values[i]; c.bars {
				stack += v
			} else if v > stack {
				stack = v
			}
		}
		most = max(most, stack)
	}
	unit := math.Pow(10, math.Floor(math.Log10(most)))
	return math.Ceil(most/unit) * unit
}

// path draws one series: its part of each bar, or its line.
func (c chart) path(n int) string {
	var d strings.Builder
	scale, move := 100/c.top(), "M"
	for i, v := range c.series[n].values {
		below := 0.0
		for _, s := range c.series[:n] {
			below += s.values[i]
		}
		switch {
		case c.bars && v > 0:
			fmt.Fprintf(&d, "M%d.14 %.1fv-%.1fh.72v%.1[3]fz", i, 100-below*scale, max(v*scale, 1))
		case !c.bars && !math.IsNaN(v):
			fmt.Fprintf(&d, "%s%d.5 %.1f", move, i, 100-v*scale)
			move = "L"
		}
	}
	return d.String()
}

// dots marks each point of a line, so that a single one shows too.
func dots(line string) string {
	if line == "" {
		return ""
	}
	return strings.ReplaceAll(line, "L", "h0M") + "h0"
}

func (c chart) tooltip(step int, at Stretch) string {
	text := at.Start.UTC().Format("2 Jan 15:04 UTC")
	for _, s := range c.series {
		text += "\n" + s.name + ": " + c.text(s.values[step])
	}
	return text
}
