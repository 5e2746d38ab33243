// Command unruly is a WASI tool that does what its input names.
package main

import (
	"bytes"
	"io"
	"os"
	"time"
)

var kept [][]byte

func main() {
	input, _ := io.ReadAll(os.Stdin)
	asks := func(word string) bool { return bytes.Contains(input, []byte(word)) }
	switch {
	case asks("loop"):
		for {
		}
	case asks("sleep"):
		time.Sleep(time.Hour)
	case asks("allocate"):
		for {
			kept = append(kept, make([]byte, 1<<20))
		}
	case asks("flood"):
		for {
			os.Stdout.Write(make([]byte, 4096))
		}
	case asks("read"):
		os.ReadFile("/notes.txt")
	case asks("write"):
		os.WriteFile("/made.txt", input, 0o600)
	case asks("fail"):
		os.Stderr.WriteString("no such order")
		os.Exit(3)
	case asks("environment"):
		for _, variable := range os.Environ() {
			os.Stdout.WriteString(variable)
		}
		return
	}
	os.Stdout.Write(input)
}
