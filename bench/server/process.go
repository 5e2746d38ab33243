package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A process is a server outside this one, so that it can be killed, or weighed alone.
type process struct {
	client
	cmd     *exec.Cmd
	ask     io.Writer
	answers io.Reader
}

// startProcess serves a folder or a PostgreSQL URL.
func startProcess(database string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.Command(self, "-serve", database)}
	p.cmd.Stderr = os.Stderr
	ask, err1 := p.cmd.StdinPipe()
	answers, err2 := p.cmd.StdoutPipe()
	if err := errors.Join(err1, err2, p.cmd.Start()); err != nil {
		return nil, err
	}
	p.ask, p.answers = ask, bufio.NewReader(answers)
	_, err = fmt.Fscan(p.answers, &p.url, &p.token)
	return p, err
}

func (p *process) megabytes() (resident float64, err error) {
	if _, err = fmt.Fprintln(p.ask); err == nil {
		_, err = fmt.Fscan(p.answers, &resident)
	}
	return resident, err
}

// kill may be called again, when there is nothing left to kill or wait for.
func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// serve is the other end of a process. It lasts as long as its input.
func serve(database string) error {
	dir, url := database, ""
	if strings.HasPrefix(database, "postgres://") {
		dir, url = "", database
	}
	s, err := startStepwellAt(context.Background(), dir, url)
	if err != nil {
		return err
	}
	fmt.Println(s.url, s.token)
	for questions := bufio.NewScanner(os.Stdin); questions.Scan(); {
		now, err := takeFootprint()
		if err != nil {
			return err
		}
		fmt.Println(now.megabytes)
	}
	return s.Close()
}
