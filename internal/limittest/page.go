package limittest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A row is one limit as the page states it.
type row struct {
	// number is a count, or is in bytes or seconds.
	number int
	// outcome is the status or code with which "Past it" begins, if any.
	outcome string
}

var (
	rowLine = regexp.MustCompile("^\\| (.+?) \\| ([0-9,]+) ?(\\w*).*? \\| `?([0-9]{3,4}\\b|[A-Z_]{4,}\\b)?.*\\|$")
	units   = map[string]int{"KiB": 1 << 10, "MiB": 1 << 20, "minute": 60, "minutes": 60, "hour": 3600, "hours": 3600, "days": 86400}
)

// stated holds the rows of docs/limits.md by their heading and first cell, as in "Socket: A frame".
var stated = sync.OnceValues(func() (map[string]row, error) {
	text, err := os.ReadFile(filepath.Join(root(), "docs", "limits.md"))
	rows, heading := map[string]row{}, ""
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if title, ok := strings.CutPrefix(line, "## "); ok {
			heading = title
		}
		if !strings.HasPrefix(line, "| ") || strings.HasPrefix(line, "| What |") {
			continue
		}
		cells := rowLine.FindStringSubmatch(line)
		if cells == nil {
			return nil, fmt.Errorf("the limit of this row does not begin with a number: %s", line)
		}
		name := heading + ": " + strings.ReplaceAll(cells[1], "`", "")
		if _, taken := rows[name]; taken {
			return nil, fmt.Errorf("two rows are named %q", name)
		}
		number, _ := strconv.Atoi(strings.ReplaceAll(cells[2], ",", ""))
		rows[name] = row{number * max(units[cells[3]], 1), cells[4]}
	}
	return rows, err
})

// root is the nearest folder above the test that holds go.mod.
func root() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
