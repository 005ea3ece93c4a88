// Bench measures taskq beside the job runners that are installed, and prints
// each figure with its spread and its target. It runs the binary as a user would.
//
//	go run ./internal/dev/bench [-rounds N] [-short] [-quick] [-baseline PATH] [scenario...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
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
	run         func(*bench)
}

var scenarios = []scenario{
	trueJobs(2, 0.80),
	trueJobs(4, 0.75),
	trueJobs(64, 0.90),
	{"rivals", "2,000 /bin/true jobs at -j 4, beside make, ninja and GNU parallel", rivals},
	{"shell", "5,000 lines that need a shell, at -j 4", shellLines},
	{"startup", "one trivial job, from start to finish", startup},
	{"wide", "2,000 jobs of sleep 2, all at once", wide},
	{"scaling", "20,000 /bin/true lines against 2,000, at -j 4", scaling},
	{"full-pipe", "50 jobs that each write more than a pipe holds, at -j 1", fullPipe},
	{"slots", "jobs of 1, 2, 2, 2 and 2 s at -j 2", slots},
	{"delays", "delays of 1, 1, 3, 5, 7 and 9 s", fewDelays},
	{"many-delays", "10,000 delayed jobs over 20 s", manyDelays},
	{"idle", "10,000 jobs that wait", idle},
	{"memory-limit", "eight jobs that grow to 300 MiB at -j 8 within 1G, and the peak of a tree", memoryLimit},
	{"sampling", "watching the memory of 64 long jobs", sampling},
	{"ticks", "ten ticks of every: 200ms", ticks},
	{"priorities", "200,000 jobs with priorities and resources against 20,000, in the runner alone", priorities},
	{"order", "five seeded graphs of 60 sleeps at -j 4, over their lower bound, beside ninja and make", order},
	{"shards", "four shards of 400 sleeps: the longest over the mean", shards},
	{"up-to-date", "nothing to do: 200 jobs over 10,000 files, and ten times that", nothingToDo},
	{"watch", "from a save to the rerun's start, among 200 jobs over 10,000 files", saveToRerun},
	{"monorepo", "50 packages of 200 files, restored and with nothing to do, beside turborepo", monorepo},
	{"packages", "restoring 500 packages of 20 files against 50", manyPackages},
	{"cache-cost", "a first build of the C files of -c, or of generated ones, with the cache and without", cacheCost},
	{"cache-far", "200 hits from a server with a round trip of 50 ms", cacheFar},
	{"cache-large", "restoring an output of 2 GiB", cacheLarge},
	{"stream", "a stream of 50,000 lines that is always ahead of the jobs", stream},
	{"check", "check on 100,000 jobs against 10,000", checkLarge},
	{"bombs", "small files that expand without bound", bombs},
	{"output", "four jobs that print 256 MiB each, into a pipe", heavyOutput},
	{"ordered", "--output ordered, with 50,000 quick jobs behind a slow one", orderedBacklog},
	{"ui-idle", "--ui on five quiet services", uiIdle},
	{"ui-flood", "--ui while the chosen job prints 1 GiB", uiFlood},
	{"pipe", "1 GiB of lines from a pipe into wc -l, at -j 2 in blocks of 1M", blocksFromPipe},
	{"pipe-file", "the same from a file, in blocks of 10M", blocksFromFile},
	{"pipe-memory", "the same from a pipe, and ten times as much", blocksMemory},
	{"queue-start", "an idle worker, and how soon it starts a job", onStores(queueStart)},
	{"queue-rate", "/bin/true jobs through one worker at -j 4, beside a local run", onStores(queueRate)},
	{"queue-pueue", "a queue file beside pueue, with an add for each job", onFile(queuePueue)},
	{"queue-env", "what 1,000 adds from one shell store of their environment", onFile(queueEnvironment)},
	{"queue-size", "commands with 100,000 jobs scheduled, over the same with 100", onStores(queueSize)},
	{"queue-writes", "what a worker writes to the file store, idle and with ticks", onFile(queueWrites)},
	{"transfer", "256 MiB of inputs, half or all shared, for 100 jobs on two workers", transferInputs},
	{"queue-far", "a worker at -j 4 with a round trip of 100 ms to Redis", onRedis(queueFar)},
	{"queue-graph", "a queued graph over one a tenth of its size, from add to its end", onStores(queueGraph)},
}

// shortForm names the scenarios of -short.
var shortForm = []string{
	"true-j2", "true-j4", "true-j64", "shell", "startup", "full-pipe",
	"stream", "output", "pipe", "pipe-file", "up-to-date", "queue-rate",
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b := &bench{ctx: ctx, out: os.Stdout}
	flag.IntVar(&b.rounds, "rounds", 3, "how often each command runs; less often in slow scenarios")
	flag.BoolVar(&b.quick, "quick", false, "one round on small inputs, to try the scenarios; judges no target")
	flag.BoolVar(&b.short, "short", false, "the main scenarios on inputs of a fifth the size, in under three minutes")
	flag.Func("taskq", "measure this `binary` instead of building one", binaryFlag(&b.taskq))
	flag.Func("baseline", "also measure this taskq `binary`, and print the ratios to it", binaryFlag(&b.baseline))
	flag.StringVar(&b.cProject, "c", "", "in cache-cost, compile the C files of this `directory`, such as Lua's src")
	flag.Usage = usage
	flag.Parse()
	names := flag.Args()
	if b.short && len(names) == 0 {
		names = shortForm
	}
	if b.quick {
		b.rounds = 1
	}
	err := runAll(b, names)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// binaryFlag makes the path absolute, since commands run in other directories.
func binaryFlag(path *string) func(string) error {
	return func(value string) (err error) {
		if *path, err = filepath.Abs(value); err == nil {
			_, err = exec.LookPath(*path)
		}
		return err
	}
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go run ./internal/dev/bench [flags] [scenario...]")
	flag.PrintDefaults()
	fmt.Fprintln(os.Stderr, "scenarios:")
	for _, s := range scenarios {
		fmt.Fprintf(os.Stderr, "  %-14s %s\n", s.name, s.about)
	}
}

func choose(names []string) ([]scenario, error) {
	if len(names) == 0 {
		return scenarios, nil
	}
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q: -h lists them", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	return chosen, nil
}

// runAll fails if a scenario could not be measured. A missed target is a result.
func runAll(b *bench, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if b.rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	root, err := os.MkdirTemp("", "taskq-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	if b.taskq == "" {
		b.taskq = filepath.Join(root, "taskq")
		if err := dev.Compile(b.taskq, runtime.GOOS, runtime.GOARCH, ""); err != nil {
			return err
		}
	}
	began := time.Now()
	fmt.Fprintf(b.out, "%s, %s/%s, %d CPUs, -rounds %d\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.rounds)
	printRow(b.out, "figure", "median", "lowest to highest", "/ baseline", "target", "")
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
