package cli

import (
	"errors"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/output"
	"github.com/taskq/taskq/internal/session"
)

const defaultGrace = 5 * time.Second

// runFlags are those that run and each share.
func runFlags() []cli.Flag {
	const running, showing, reports = "Running:", "Output:", "Reports:"
	return append([]cli.Flag{
		&cli.StringFlag{Category: running, Name: "jobs", Aliases: []string{"j"}, Usage: "run at most `N` jobs at a time; 0 is no limit", DefaultText: "TASKQ_JOBS, else the jobfile's concurrency, else the CPUs"},
		&cli.BoolFlag{Category: running, Name: "fail-fast", Usage: "at the first failure, stop the running jobs and start no more"},
		&cli.StringFlag{Category: running, Name: "max-failures", Usage: "start no more jobs after `N` failures"},
		&cli.StringFlag{Category: running, Name: "rate", Usage: "space starts evenly at `RATE`, such as 10/s, 30/m or 2/h"},
		&cli.StringFlag{Category: running, Name: "grace", Usage: "give a job `DURATION` to stop before it is killed", DefaultText: "5s"},
		&cli.StringSliceFlag{Category: running, Name: "only", KeepSpace: true, Usage: "run the jobs that match `GLOB`, and their needs; may be repeated"},
		&cli.BoolFlag{Category: running, Name: "dry-run", Usage: "print the plan and run nothing"},

		&cli.StringFlag{Category: showing, Name: "output", Aliases: []string{"o"}, Usage: "show job output as `MODE`: prefix, lines, group, ordered, failed or raw"},
		&cli.BoolFlag{Category: showing, Name: "keep-order", Aliases: []string{"k"}, Usage: "the same as --output ordered"},
		&cli.BoolFlag{Category: showing, Name: "quiet", Aliases: []string{"q"}, Usage: "show only job output and failures"},
		&cli.BoolFlag{Category: showing, Name: "verbose", Aliases: []string{"v"}, Usage: "show a line as each job starts and ends"},
		&cli.StringFlag{Category: showing, Name: "color", Value: "auto", Usage: "use colour `WHEN`: auto, always or never"},
		&cli.StringFlag{Category: showing, Name: "ci", Value: "auto", Usage: "write the log markers of `SYSTEM`: auto, github, gitlab or none"},

		&cli.StringFlag{Category: reports, Name: "junit", TakesFile: true, Usage: "write a JUnit XML report to `FILE`"},
		&cli.StringFlag{Category: reports, Name: "log", TakesFile: true, Usage: "append a record of each attempt to `FILE`"},
		&cli.BoolFlag{Category: reports, Name: "resume", Usage: "skip the jobs that the log shows to have succeeded"},
	}, append(jobFlags(), remoteFlags()...)...)
}

// sessionConfig returns all of a run but its jobs and its limit.
func (r *flagReader) sessionConfig() session.Config {
	config := session.Config{
		Spacing:     r.spacing(),
		FailFast:    r.Bool("fail-fast"),
		MaxFailures: valueOr(r.count("max-failures"), 0),
		Grace:       valueOr(r.duration("grace"), defaultGrace),
		LogPath:     r.String("log"),
		Resume:      r.Bool("resume"),
		JUnitPath:   r.String("junit"),
		Output: output.Options{
			Mode:    choice(r, "output", output.Prefix, output.Lines, output.Group, output.Ordered, output.Failed, output.Raw),
			CI:      choice(r, "ci", output.AutoCI, output.GitHub, output.GitLab, output.NoCI),
			Color:   choice(r, "color", output.AutoColor, output.AlwaysColor, output.NeverColor),
			Quiet:   r.Bool("quiet"),
			Verbose: r.Bool("verbose"),
		},
	}
	if r.Bool("keep-order") {
		if mode := config.Output.Mode; mode != "" && mode != output.Ordered {
			r.reject("output", "drop one of the two", errors.New("-k asks for ordered output"))
		}
		config.Output.Mode = output.Ordered
	}
	for _, name := range []string{"junit", "log"} {
		if r.String(name) == "-" {
			r.reject(name, "name a file", errors.New("stdout is for the jobs"))
		}
	}
	if config.Resume && config.LogPath == "" && r.err == nil {
		r.err = hint.Errorf("add --log FILE, to the first run as well", "--resume needs a log")
	}
	return config
}

func (r *flagReader) spacing() time.Duration {
	if !r.IsSet("rate") {
		return 0
	}
	number, unit, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(r.String("rate"), " ", "")), "/")
	var period time.Duration
	switch unit {
	case "s", "sec", "second":
		period = time.Second
	case "m", "min", "minute":
		period = time.Minute
	case "h", "hour":
		period = time.Hour
	}
	starts, err := strconv.ParseFloat(number, 64)
	spacing := float64(period) / starts
	if valid := err == nil && 0 < spacing && spacing < math.MaxInt64; !valid {
		r.reject("rate", "write it as 10/s, 30/m or 2/h", errors.New("not a number of starts in a second, a minute or an hour"))
	}
	return time.Duration(spacing)
}

// limit returns the bound that the user has asked for, or nil.
func (r *flagReader) limit() *int {
	text := strings.TrimSpace(os.Getenv("TASKQ_JOBS"))
	if r.IsSet("jobs") || text == "" {
		return r.count("jobs")
	}
	n, err := strconv.Atoi(text)
	if (err != nil || n < 0) && r.err == nil {
		r.err = hint.Errorf("set it to a number such as 4, or unset it", "TASKQ_JOBS=%s is not a whole number from 0 up", text)
	}
	return &n
}

// cpus counts a container's quota, as the runtime does.
func cpus() int { return runtime.GOMAXPROCS(0) }
