package flows

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// MaxDuration is the longest duration that a definition may hold.
const MaxDuration = 3650 * day

// Duration is a positive length of time, written like "250ms", "30s", "1h30m"
// or "7d". Zero means unset.
type Duration time.Duration

// ParseDuration reads Go's duration syntax, with an optional leading count of days.
func ParseDuration(s string) (Duration, error) {
	var days uint64
	var rest time.Duration
	var err error
	clock := s
	if before, after, found := strings.Cut(s, "d"); found {
		days, err = strconv.ParseUint(before, 10, 16)
		clock = after
	}
	if err == nil && (clock != "" || s == "") {
		rest, err = time.ParseDuration(clock)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write one like 500ms, 30s, 1h30m or 7d", s)
	}
	total := time.Duration(days)*day + rest
	if rest < 0 || total < time.Millisecond || total > MaxDuration {
		return 0, fmt.Errorf("%q is out of range; a duration is from 1ms to %s", s, Duration(MaxDuration))
	}
	return Duration(total), nil
}

// Or is the duration, or fallback when it is unset.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

// String uses the largest unit that divides the duration.
func (d Duration) String() string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if time.Duration(d)%unit.size == 0 {
			return strconv.FormatInt(int64(time.Duration(d)/unit.size), 10) + unit.name
		}
	}
	return time.Duration(d).String()
}

// MarshalText writes the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads the duration as ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
