// Command server measures the server beside its peers, and prints a table.
//
//	go run . [-profile FILE] [ROW...]
//
// Run it in this folder, since the scale row builds the command from the checkout.
// Each row has a file that registers it, and runs in a process of its own, so that
// one row's memory and background work do not count against the next.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime/pprof"
	"slices"
	"strings"
	"text/tabwriter"
)

// A line compares one figure with a peer's.
type line struct {
	Work, Ours, Peer, Ratio, Target string
	Met                             bool
}

// A row measures one kind of work in an empty folder, and checks its results.
type row func(ctx context.Context, dir string) ([]line, error)

var rows = map[string]row{}

func main() {
	worker := flag.Bool("worker", false, "measure one row here, and print it as JSON")
	profile := flag.String("profile", "", "write the last row's CPU profile to this file")
	database := flag.String("serve", "", "be a server on this folder or PostgreSQL URL, for a row that needs a second process")
	flag.Parse()
	var err error
	if *database != "" {
		err = serve(*database)
	} else if *worker {
		err = measure(flag.Arg(0), *profile)
	} else {
		err = report(flag.Args(), *profile)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func report(names []string, profile string) error {
	known := slices.Sorted(maps.Keys(rows))
	if len(names) == 0 {
		names = known
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "WORK\tSTEPWELL\tPEER\tRATIO\tTARGET\t")
	for _, name := range names {
		if rows[name] == nil {
			return fmt.Errorf("there is no row %q; there are %s", name, strings.Join(known, ", "))
		}
		fmt.Fprintln(os.Stderr, "measuring", name)
		worker := exec.Command(self, "-worker", "-profile", profile, name)
		worker.Stderr = os.Stderr
		output, err := worker.Output()
		var lines []line
		if err != nil || json.Unmarshal(output, &lines) != nil {
			return fmt.Errorf("row %s gave no result (%v)", name, worker.ProcessState)
		}
		for _, l := range lines {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", l.Work, l.Ours, l.Peer, l.Ratio, l.Target, l.verdict())
		}
	}
	return nil
}

func (l line) verdict() string {
	switch {
	case l.Target == "":
		return ""
	case l.Met:
		return "met"
	}
	return "MISSED"
}

func measure(name, profile string) error {
	dir, err := os.MkdirTemp("", "stepwell-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	lines, err := rows[name](context.Background(), dir)
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(lines))
}
