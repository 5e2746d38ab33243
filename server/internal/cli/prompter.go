package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// A prompter asks questions on a terminal.
type prompter struct {
	client *client
	in     *bufio.Reader
	out    io.Writer
	asked  map[string]bool
}

func newPrompter(c *client, in io.Reader, out io.Writer) *prompter {
	return &prompter{client: c, in: bufio.NewReader(in), out: out, asked: map[string]bool{}}
}

// askAll asks each question that it has not asked before. It returns io.EOF when
// there is nothing more to read.
func (p *prompter) askAll(ctx context.Context, inputs []runs.InputRequest) error {
	for _, input := range inputs {
		if !p.asked[input.ID] {
			p.asked[input.ID] = true
			if err := p.ask(ctx, input); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *prompter) ask(ctx context.Context, input runs.InputRequest) error {
	fmt.Fprintln(p.out, "?", printable(describeQuestion(input)))
	for {
		fmt.Fprint(p.out, "> ")
		typed, err := p.readLine(ctx)
		if err != nil {
			fmt.Fprintln(p.out)
			return err
		}
		err = p.client.answer(ctx, input, typedValue(input, typed))
		refusal, refused := errors.AsType[*fault.Error](err)
		if !refused {
			return err
		}
		fmt.Fprintln(p.out, printable(refusal.Error()))
		if refusal.Code != fault.Invalid && refusal.Code != fault.Unavailable {
			return nil // it is closed, or another's to answer
		}
	}
}

// readLine gives way to an interrupt. A read cannot be cancelled, so its goroutine
// then lasts until the process ends.
func (p *prompter) readLine(ctx context.Context) (line string, err error) {
	var read string
	done := make(chan error, 1)
	go func() {
		var err error
		read, err = p.in.ReadString('\n')
		done <- err
	}()
	select {
	case err = <-done:
		if read != "" {
			err = nil
		}
		return strings.TrimRight(read, "\r\n"), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
