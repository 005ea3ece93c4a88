package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// bench is what a scenario works with.
type bench struct {
	ctx   context.Context // ends on an interrupt
	out   io.Writer
	taskq string // the binary
	// baseline is another taskq to compare with, or empty.
	baseline string
	// cProject is a directory of C files that compile with no flags, or empty.
	cProject string
	// medians has the scenario's figures by name, and baselineMedians those of the baseline.
	medians, baselineMedians map[string]float64
	dir                      string // the scenario's own, where its commands run
	// rounds is how often to repeat a measurement.
	rounds       int
	quick, short bool
	met, missed  int
}

// failure is the panic by which check ends a scenario.
type failure struct{ err error }

// check ends the scenario if err is set, as Fatal ends a test. A figure of a run that went wrong means nothing.
func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }

// runBesideBaseline first runs the scenario with the baseline binary, if there is one, and prints nothing of that.
func (b *bench) runBesideBaseline(root string, s scenario) error {
	b.baselineMedians = nil
	if b.baseline != "" && s.name != "priorities" { // which runs no binary
		earlier := *b
		earlier.taskq, earlier.out = b.baseline, io.Discard
		if err := earlier.run(root, s); err != nil {
			return fmt.Errorf("with the baseline: %w", err)
		}
		b.baselineMedians = earlier.medians
	}
	return b.run(root, s)
}

// run runs a scenario in a new directory under root.
func (b *bench) run(root string, s scenario) (err error) {
	forgetOwnPeak()
	b.medians = map[string]float64{}
	if b.dir, err = os.MkdirTemp(root, ""); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	s.run(b)
	return nil
}

// fewRounds is the number of rounds for a measurement that takes long.
func (b *bench) fewRounds() int { return (b.rounds + 1) / 2 }

// size is a number of jobs or bytes, made smaller by -short and -quick.
func (b *bench) size(n int) int {
	switch {
	case b.quick:
		return max(n/50, 1)
	case b.short:
		return max(n/5, 1)
	}
	return n
}

// span is a length of time, made shorter by -quick.
func (b *bench) span(d time.Duration) time.Duration { return time.Duration(b.size(int(d))) }

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// write makes a file in the scenario's directory of head and line(1) to line(n).
func (b *bench) write(name, head string, n int, line func(i int) string) {
	check(os.MkdirAll(filepath.Dir(b.path(name)), 0o777))
	file, err := os.Create(b.path(name))
	check(err)
	out := bufio.NewWriter(file)
	fmt.Fprint(out, head)
	for i := range n {
		fmt.Fprintln(out, line(i+1))
	}
	check(errors.Join(out.Flush(), file.Close()))
}

// numbered makes lines by putting their number in place of each # in a pattern.
func numbered(pattern string) func(int) string {
	return func(i int) string { return strings.ReplaceAll(pattern, "#", fmt.Sprint(i)) }
}

// await polls until something has happened, and fails if ctx ends first.
func await(ctx context.Context, what string, happened func() bool) {
	for !happened() {
		if ctx.Err() != nil {
			failf("gave up waiting for %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
