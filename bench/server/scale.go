package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

func init() { rows["scale"] = scale }

// maxGrowth is how much longer ten times the work may take: in proportion, and half again for noise.
const maxGrowth = 15

// A scenario is one kind of input, at its usual size and at ten times that.
type scenario struct {
	what  string
	usual int
	// prepare makes an input of size n, under a name that is new, and returns what users do with it.
	prepare func(u *user, name string, n int) []probe
}

// A probe does one thing through one interface, and checks the result.
type probe struct {
	how string
	do  func()
}

// scale times each scenario through every interface that it reaches. ONLY=TEXT picks scenarios by name.
func scale(ctx context.Context, dir string) (lines []line, _ error) {
	u, err := newUser(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer u.close()
	for i, s := range scenarios {
		if !strings.Contains(s.what, os.Getenv("ONLY")) {
			continue
		}
		usual, large := s.prepare(u, fmt.Sprint("usual-", i), s.usual), s.prepare(u, fmt.Sprint("large-", i), 10*s.usual)
		lines = append(lines, line{Work: fmt.Sprintf("%s: %d, against %d", s.what, 10*s.usual, s.usual)})
		for j := range usual {
			short, long := timeBoth(usual[j].do, large[j].do)
			if u.err != nil {
				return nil, fmt.Errorf("%s, %s: %w", s.what, usual[j].how, u.err)
			}
			growth := float64(long) / float64(short)
			lines = append(lines, line{"  " + usual[j].how, millis(long), "a tenth " + millis(short), fmt.Sprintf("%.1fx", growth), fmt.Sprintf("within %dx", maxGrowth), growth <= maxGrowth})
		}
	}
	cold, err := u.coldStarts()
	return append(lines, cold...), err
}

// timeBoth takes turns, three times or for the quick up to nine, and returns the medians.
func timeBoth(first, second func()) (_, _ time.Duration) {
	var firsts, seconds []time.Duration
	for began := time.Now(); len(firsts) < 3 || len(firsts) < 9 && time.Since(began) < 300*time.Millisecond; {
		firsts, seconds = append(firsts, timed(first)), append(seconds, timed(second))
	}
	return median(firsts), median(seconds)
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}
