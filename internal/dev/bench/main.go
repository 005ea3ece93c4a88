// Bench measures taskq beside the job runners that are installed, and prints
// each figure with its spread and its target. It knows nothing of taskq's
// insides: it builds the binary and runs it as a user would.
//
//	go run ./internal/dev/bench [-rounds N] [-short] [-quick] [-baseline PATH] [scenario...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/dev"
)

type scenario struct {
	name, about string
	run         func(*bench) error
}

func scenarios() []scenario {
	return slices.Concat(
		overheadScenarios(),
		fullPipeScenarios(),
		timingScenarios(),
		schedulingScenarios(),
		orderScenarios(),
		upToDateScenarios(),
		rerunScenarios(),
		memoryScenarios(),
		outputScenarios(),
		fullScreenScenarios(),
		pipeScenarios(),
		queueScenarios(),
		queueHistoryScenarios(),
		transferScenarios(),
		queueGraphScenarios(),
	)
}

// shortForm names the scenarios of -short.
func shortForm() []string {
	return []string{
		"true-j2", "true-j4", "true-j64", "shell", "startup", "full-pipe",
		"stream", "output", "pipe", "pipe-file", "up-to-date", "queue-rate",
	}
}

func main() {
	rounds := flag.Int("rounds", 3, "how often each command runs; half as often in slow scenarios, once in the slowest")
	quick := flag.Bool("quick", false, "one round on small inputs, to see that the scenarios work; judges no target")
	short := flag.Bool("short", false, "the main scenarios on inputs of a fifth the size, in under three minutes")
	binary := flag.String("taskq", "", "measure this `binary` instead of building one")
	baseline := flag.String("baseline", "", "also measure this taskq `binary`, and print the ratios to it")
	flag.Usage = usage
	flag.Parse()
	names := flag.Args()
	if *short && len(names) == 0 {
		names = shortForm()
	}
	chosen, err := choose(names)
	if err == nil && *rounds < 1 {
		err = errors.New("-rounds must be at least 1")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		usage()
		os.Exit(2)
	}
	if *quick {
		*rounds = 1
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = runAll(&bench{
		ctx: ctx, out: os.Stdout, taskq: *binary, baseline: *baseline, rounds: *rounds, quick: *quick, short: *short,
	}, chosen)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run ./internal/dev/bench [flags] [scenario...]")
	flag.PrintDefaults()
	fmt.Fprintln(os.Stderr, "scenarios:")
	for _, s := range scenarios() {
		fmt.Fprintf(os.Stderr, "  %-14s %s\n", s.name, s.about)
	}
}

func choose(names []string) ([]scenario, error) {
	all := scenarios()
	if len(names) == 0 {
		return all, nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// runAll fails if a scenario could not be measured. A missed target is a result.
func runAll(b *bench, chosen []scenario) error {
	root, err := os.MkdirTemp("", "taskq-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	if b.taskq == "" {
		b.taskq = filepath.Join(root, "taskq")
		err = dev.Compile(b.taskq, runtime.GOOS, runtime.GOARCH, "")
	} else {
		b.taskq, err = filepath.Abs(b.taskq)
	}
	if err != nil {
		return err
	}

	var ratioHeading string
	if b.baseline != "" {
		ratioHeading = "/ baseline"
		if b.baseline, err = filepath.Abs(b.baseline); err != nil {
			return err
		}
		if _, err := exec.LookPath(b.baseline); err != nil {
			return fmt.Errorf("-baseline: %w", err)
		}
	}

	began := time.Now()
	fmt.Fprintf(b.out, "%s, %s/%s, %d CPUs, -rounds %d\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.rounds)
	printRow(b.out, "figure", "median", "lowest to highest", ratioHeading, "target", "")
	var failed []string
	for _, s := range chosen {
		if b.ctx.Err() != nil {
			return context.Cause(b.ctx)
		}
		fmt.Fprintf(b.out, "\n%s: %s\n", s.name, s.about)
		if err := b.runBesideBaseline(root, s); err != nil {
			fmt.Fprintf(b.out, "  FAILED: %v\n", err)
			failed = append(failed, s.name)
		}
	}
	fmt.Fprintf(b.out, "\n%d targets met, %d missed, in %s\n", b.met, b.missed, time.Since(began).Round(time.Second))
	if len(failed) > 0 {
		return fmt.Errorf("these scenarios failed: %v", failed)
	}
	return nil
}

// bench is what a scenario works with.
type bench struct {
	ctx   context.Context // ends on an interrupt
	out   io.Writer
	taskq string // the binary
	// baseline is another taskq to compare with, or empty.
	baseline string
	// medians, if set, collects the figures, and baselineMedians has the baseline's.
	medians, baselineMedians map[string]float64
	dir                      string // the scenario's own, where its commands run
	// rounds is how often to repeat a measurement.
	rounds       int
	quick, short bool
	met, missed  int
	// broken is the first failure to write an input, which the next command reports.
	broken error
}

func (b *bench) runBesideBaseline(root string, s scenario) (err error) {
	b.baselineMedians = nil
	if b.baseline != "" && repeatsWithBaseline(s.name) {
		b.baselineMedians, err = b.measureBaseline(root, s)
		if err != nil {
			return fmt.Errorf("with the baseline: %w", err)
		}
	}
	return b.runIn(root, s)
}

func (b *bench) runIn(root string, s scenario) (err error) {
	forgetOwnPeak()
	b.broken = nil
	b.dir, err = os.MkdirTemp(root, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	return s.run(b)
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
