package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A sample is one stretch of load.
type sample struct {
	perSecond float64
	p50       time.Duration
}

// load has each client call work over and over for a while.
func load(clients int, length time.Duration, work func(n int) error) (sample, error) {
	began := time.Now()
	times, err := drive(clients, func(int) bool { return time.Since(began) < length }, work)
	if err != nil {
		return sample{}, err
	}
	return sample{float64(len(times)) / time.Since(began).Seconds(), median(times)}, nil
}

// repeat shares count calls of work among the clients.
func repeat(clients, count int, work func(n int) error) error {
	_, err := drive(clients, func(n int) bool { return n <= count }, work)
	return err
}

// drive numbers the calls from 1, makes them while more holds, and returns how long each took.
func drive(clients int, more func(n int) bool, work func(n int) error) ([]time.Duration, error) {
	times, errs := make([][]time.Duration, clients), make([]error, clients)
	var calls atomic.Int64
	var running sync.WaitGroup
	for i := range clients {
		running.Go(func() {
			for n := int(calls.Add(1)); more(n) && errs[i] == nil; n = int(calls.Add(1)) {
				began := time.Now()
				errs[i] = work(n)
				times[i] = append(times[i], time.Since(began))
			}
		})
	}
	running.Wait()
	return slices.Concat(times...), cmp.Or(errs...)
}

// interleave takes turns between the contenders, and returns each one's medians.
// A first round warms them up and is not counted.
func interleave(rounds, clients int, length time.Duration, contenders ...func(n int) error) ([]sample, error) {
	rates, p50s := make([][]float64, len(contenders)), make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for i, work := range contenders {
			runtime.GC()
			s, err := load(clients, length, work)
			if err != nil {
				return nil, err
			}
			rates[i], p50s[i] = append(rates[i], s.perSecond), append(p50s[i], s.p50)
		}
	}
	medians := make([]sample, len(contenders))
	for i := range medians {
		medians[i] = sample{median(rates[i][1:]), median(p50s[i][1:])}
	}
	return medians, nil
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// footprint is what the process holds once it has let go of all that it can.
type footprint struct {
	goroutines int
	megabytes  float64 // resident, so SQLite's own memory counts
}

func takeFootprint() (footprint, error) {
	time.Sleep(200 * time.Millisecond) // for goroutines that are on their way out
	runtime.GC()                       // pools are emptied by the second collection
	debug.FreeOSMemory()
	var size, resident int
	statm, err := os.ReadFile("/proc/self/statm")
	if err == nil {
		_, err = fmt.Sscan(string(statm), &size, &resident)
	}
	return footprint{runtime.NumGoroutine(), float64(resident*os.Getpagesize()) / 1e6}, err
}

// growth is what the process holds after work that it did not hold before.
func growth(work func() error) (footprint, error) {
	before, err := takeFootprint()
	if err = cmp.Or(err, work()); err != nil {
		return footprint{}, err
	}
	after, err := takeFootprint()
	return footprint{after.goroutines - before.goroutines, after.megabytes - before.megabytes}, err
}
