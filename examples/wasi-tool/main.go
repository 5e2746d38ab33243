// Command wasi-tool is a Stepwell tool that splits an amount of money into
// shares without losing a cent, which is the kind of sum that a model should not
// do in its head. It reads its arguments as JSON on standard input and writes its
// result as JSON on standard output. To build and register it, in this folder:
//
//	GOOS=wasip1 GOARCH=wasm go build -o split.wasm .
//	stepwell apply tool.yaml
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err) // the model or the workflow sees this
		os.Exit(1)
	}
}

func run() error {
	var args struct {
		Cents   int64   `json:"cents"`
		Weights []int64 `json:"weights"`
	}
	if err := json.NewDecoder(os.Stdin).Decode(&args); err != nil {
		return err
	}
	shares, err := split(args.Cents, args.Weights)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string][]int64{"shares": shares})
}

// split rounds each share down, then gives the cents left over to the shares that lost most.
func split(cents int64, weights []int64) ([]int64, error) {
	var total int64
	for _, weight := range weights {
		total += weight
	}
	if total == 0 {
		return nil, errors.New("at least one weight must be above zero")
	}
	shares, order, left := make([]int64, len(weights)), make([]int, len(weights)), cents
	for i, weight := range weights {
		shares[i], order[i] = cents*weight/total, i
		left -= shares[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(cents*weights[b]%total, cents*weights[a]%total) })
	for _, i := range order[:left] {
		shares[i]++
	}
	return shares, nil
}
