package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/run/stack"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

const stackExample = "for example: taskq stack ps, or taskq stack logs JOB"

func stackCommand() *cli.Command {
	return &cli.Command{
		Name:      "stack",
		Usage:     "look at a running stack, and steer it",
		ArgsUsage: "ps|logs|restart|stop|wait",
		UsageText: "taskq stack ps [--json]\ntaskq stack logs [-f] JOB\ntaskq stack restart JOB\n" +
			"taskq stack stop [JOB]\ntaskq stack wait [JOB]",
		Description: `Acts on a run of services, or one with --watch or --ui, that was started in this
directory or above. With no JOB, stop and wait mean all of it. wait exits 0 once
services are ready and other jobs have succeeded, and 1 if one will not. Under
--watch it first waits for the reruns of any file that has been saved.

Examples:
  taskq stack ps
  taskq stack logs -f api
  taskq stack restart api && taskq stack wait api`,
		Flags: []cli.Flag{
			general.toggle("json", "with ps, print a JSON array"),
			general.toggle("follow f", "with logs, go on until the run ends"),
		},
		Before: takes(1, 2, "one of ps, logs, restart, stop and wait", stackExample),
		Action: action(steer),
	}
}

func steer(c *invocation) error {
	verb, name := c.operands[0], c.parsed.Args().Get(1)
	switch {
	case !slices.Contains(strings.Split(c.command.ArgsUsage, "|"), verb):
		return hint.Errorf("choose from ps, logs, restart (which also starts a stopped job), stop, wait",
			"stack cannot %q", verb)
	case c.isOn("json") && verb != "ps", c.isOn("follow") && verb != "logs":
		return hint.Errorf("drop the flag", "--json is only for ps, and --follow only for logs")
	case verb == "ps" && len(c.operands) > 1:
		return hint.Errorf("ps lists every job", "unexpected %q", name)
	case name == "" && (verb == "logs" || verb == "restart" || len(c.operands) > 1):
		return hint.Errorf(stackExample, "stack %s needs the name of a job", verb)
	case verb == "wait":
		return waitForStack(name)
	case verb == "ps":
		return listStacks(c.isOn("json"))
	}
	runs, err := findStacks(name, stack.List)
	action := stack.Action(verb)
	switch {
	case err != nil:
		return err
	case name == "":
		action = stack.Quit
	case c.isOn("follow"):
		action = stack.Follow
	}
	if name != "" && len(runs) > 1 {
		return hint.Errorf("end one of them", "the stacks in processes %d and %d both have a job %s",
			runs[0].PID, runs[1].PID, name)
	}
	for _, run := range runs {
		if err := run.Do(action, name, os.Stdout); err != nil {
			return internalError(err)
		}
	}
	return nil
}

var errNoStack = hint.Errorf("start one in another terminal, with taskq run and the name of a service",
	"no stack is running in this directory or above")

// findStacks returns the nearest runs, or given a name those that runsWith does.
func findStacks(name string, action stack.Action) ([]stack.Run, error) {
	runs, err := stack.Nearest(action)
	switch {
	case err != nil:
		return nil, internalError(err)
	case len(runs) == 0:
		return nil, errNoStack
	}
	return runsWith(name, runs)
}

// runsWith keeps only the named job, and the runs that have it as their own or, failing that,
// those that have reused it. With no name, it keeps all.
func runsWith(name string, runs []stack.Run) ([]stack.Run, error) {
	if name == "" {
		return runs, nil
	}
	var names []string
	having := map[bool][]stack.Run{} // By whether the job is reused.
	for _, run := range runs {
		for _, j := range run.Jobs {
			if names = append(names, j.Name); j.Name == name {
				run.Jobs = []stack.Job{j}
				having[j.Reused] = append(having[j.Reused], run)
				break
			}
		}
	}
	for _, reused := range []bool{false, true} {
		if having[reused] != nil {
			return having[reused], nil
		}
	}
	return nil, hint.Errorf("its jobs are "+strings.Join(names, ", "), "the stack has no job %q", name)
}

func jobsOf(runs []stack.Run) []stack.Job {
	jobs := []stack.Job{}
	for _, run := range runs {
		jobs = append(jobs, run.Jobs...)
	}
	return jobs
}

func listStacks(asJSON bool) error {
	runs, err := findStacks("", stack.Measure)
	if err != nil {
		return err
	}
	if asJSON {
		return internalError(json.NewEncoder(os.Stdout).Encode(jobsOf(runs)))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tSTATE\tUPTIME\tRESTARTS\tCPU\tMEMORY")
	for _, j := range jobsOf(runs) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", strings.Join(strings.Fields(j.Name), " "), j.State,
			figure(j.Uptime, seconds), j.Restarts, figure(j.CPU, seconds), figure(j.Memory, phrase.Size))
	}
	return internalError(table.Flush())
}

// seconds keeps hundredths only below ten seconds.
func seconds(s float64) string {
	span := time.Duration(s * float64(time.Second))
	if span < 10*time.Second {
		return fmt.Sprintf("%.2fs", s)
	}
	return phrase.Duration(span.Round(time.Second))
}

func figure[T int64 | float64](value T, format func(T) string) string {
	if value == 0 {
		return "-"
	}
	return format(value)
}

// waitForStack allows some time for one to appear: it may just have been started.
func waitForStack(name string) error {
	const patience = 10 * time.Second
	// A file may have been saved a moment ago. A run that has gone or is silent is reported below.
	running, _ := stack.Nearest(stack.List)
	awaited, _ := runsWith(name, running)
	for _, run := range running {
		_ = run.Do(stack.CatchUp, "", io.Discard)
	}
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		runs, err := findStacks(name, stack.Outlook)
		allUp := true
		for _, j := range jobsOf(runs) {
			switch {
			case j.IsAllowed && name == "":
			case j.State.IsDown():
				note("%s", strings.TrimSuffix(fmt.Sprintf("%s %s: %s", j.Name, j.State, j.Reason), ": "))
				return errJobFailed
			case !j.State.IsUp():
				allUp = false
			}
		}
		for _, run := range awaited {
			if run.HasEnded() {
				note("the stack in process %d has ended", run.PID)
				return errJobFailed
			}
		}
		switch {
		case errors.Is(err, errNoStack) && (len(awaited) > 0 || time.Since(began) < patience):
		case err != nil || allUp:
			return err
		default:
			awaited = runs
		}
	}
}
