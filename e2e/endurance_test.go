package e2e

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
)

const mebibyte = 1 << 20

// A gauge is something that must not grow under a steady load.
type gauge struct {
	name string
	// metric is its name at /metrics. A gauge of the browser's tab has none.
	metric string
	// noise is how far its level may rise, in units.
	noise, unit float64
	samples     []float64
}

// levels returns the gauge's level in each quarter of the test, of which the first is
// the warm-up. A level is the lower quartile: a leak lifts the floor, whereas work
// that a sample happens to catch adds only peaks.
func (g *gauge) levels() (levels []float64) {
	for quarter := range slices.Chunk(g.samples, len(g.samples)/4) {
		levels = append(levels, slices.Sorted(slices.Values(quarter))[len(quarter)/4]/g.unit)
	}
	return levels
}

// Every round brings a new user, so whatever the server keeps for each user, tab, run,
// stream or session adds up. The long test has 1,200 rounds between the levels that it compares, and
// so shows a leak of 1 KiB a round. The short one shows leaked goroutines and sockets.
func TestASteadyLoadLeavesMemoryAndGoroutinesFlat(t *testing.T) {
	rounds, pace, sampleEvery, roughness := 24, time.Millisecond, 1, 8.0
	env := []string{"GOGC=100"} // by default the server would not collect its garbage once in so short a time
	if os.Getenv("STEPWELL_SOAK") == "1" {
		rounds, pace, sampleEvery, roughness, env = 2400, 500*time.Millisecond, 10, 1, nil
	}
	scriptHeap := &gauge{name: "the tab's JavaScript heap, MiB", noise: 0.5 * roughness, unit: mebibyte}
	wasmMemory := &gauge{name: "the tab's WASM memory, MiB", noise: 1 * roughness, unit: mebibyte}
	ofServer := []*gauge{
		{name: "goroutines", metric: "go_goroutines", noise: 4, unit: 1},
		{name: "open files", metric: "process_open_fds", noise: 8, unit: 1},
		{name: "connected tabs", metric: "stepwell_tabs", unit: 1},
		{name: "live heap, MiB", metric: "go_gc_heap_live_bytes", noise: 1 * roughness, unit: mebibyte},
		{name: "resident memory, MiB", metric: "process_resident_memory_bytes", noise: 8 * roughness, unit: mebibyte},
	}

	s := server.StartWithEnv(t, env, "--demo", "--metrics")
	load := newSteadyLoad(t, s)
	began, tick := time.Now(), time.Tick(pace)
	for round := range rounds {
		load.round(round)
		if <-tick; round%sampleEvery == 0 {
			metrics := s.Get("/metrics").Body
			for _, g := range ofServer {
				g.samples = append(g.samples, metric(t, metrics, g.metric))
			}
		}
		if round%(6*sampleEvery) == 0 {
			script, wasm := load.desk.Memory()
			scriptHeap.samples, wasmMemory.samples = append(scriptHeap.samples, script), append(wasmMemory.samples, wasm)
		}
	}

	metrics := s.Get("/metrics").Body
	t.Logf("%d rounds and %.0f runs in %v, on %.0f s of the server's CPU", rounds, metric(t, metrics, "stepwell_runs_started_total"),
		time.Since(began).Round(time.Second), metric(t, metrics, "process_cpu_seconds_total"))
	for _, g := range append(ofServer, scriptHeap, wasmMemory) {
		levels := g.levels()
		t.Logf("%s, by quarter: %.4g", g.name, levels)
		if warm, end := levels[1], levels[3]; warm == 0 || end > warm+g.noise {
			t.Errorf("%s may rise by %g at most, and went: %.0f", g.name, g.noise, g.samples)
		}
	}
	if complaint := regexp.MustCompile(`.*\b(WARN|ERROR|panic)\b.*`).FindString(s.Output()); complaint != "" {
		t.Errorf("the server logged: %s", complaint)
	}
}

func metric(t *testing.T, metrics []byte, name string) float64 {
	t.Helper()
	line := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(metrics)
	if line == nil {
		t.Fatalf("/metrics has no %s", name)
	}
	value, err := strconv.ParseFloat(string(line[1]), 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}
