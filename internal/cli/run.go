package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a jobfile, or piped commands",
		ArgsUsage: "[FILE] [JOB...] [-- ARG...]",
		Description: `Runs the named jobs of FILE, a jobfile or Procfile; or else its default, or all.
With no FILE it uses the nearest taskq.yaml, here or above, in that directory,
and you must name a JOB unless that file has a default. With -, or no operands
and a pipe or file as stdin, it runs each line of stdin as it comes.
The ARGs are "$@" of the named jobs.

A jobfile (taskq schema has every key):
  default: test
  cache: true
  include: [packages/*]   # their taskq.yaml; the job packages/a/build is
                          # ../a/build in the needs of packages/b
  jobs:
    build: {cmd: cc -o app main.c, inputs: main.c, outputs: app}
    test: {cmd: ./app, needs: build, retries: 1, timeout: 10m}
    db: {cmd: redis-server, service: true, ready: redis-cli ping}
    util: {cmd: cc -MMD -c util.c, outputs: util.o, depfile: util.d}

Examples:
  taskq run jobs.yaml -j 4
  taskq run test -- -v
  taskq run '**/build'
  taskq run test --watch --ui
  generate | taskq run -j 4
  taskq run -c 'make lint' -c 'make test'`,
		Flags: commonFirst("jobs list file env dry-run force watch ui fail-fast output", append([]cli.Flag{
			general.text("file f", "use the jobfile `FILE`, so that every operand is a job"),
			general.toggle("list", "list the jobs and what they are for, and run nothing"),
			formatFlag(),
			general.toggle("watch", "keep running, and rerun the jobs whose inputs change"),
			general.list("command c", "run `COMMAND` as a job"),
		}, runFlags()...)),
		Action: action(runOrList),
	}
}

func runOrList(c *invocation) error {
	request, err := requestOfRun(c)
	if err != nil {
		return err
	}
	if c.isOn("list") {
		return explainNoMatch(c, request.Names, listJobs(request))
	}
	return explainNoMatch(c, request.Names, runJobs(c, request))
}

// requestOfRun works out which file and which of its jobs the command line means.
func requestOfRun(c *invocation) (input.Request, error) {
	commands, operands := c.list("command"), c.operands
	switch {
	case len(commands) > 0 && len(operands) > 0:
		c.refuse("quote each command whole, as in -c 'make test', and give no file with -c",
			"unexpected %q beside -c", operands[0])
		return input.Request{}, c.err
	case len(commands) > 0 && c.given("file"):
		return input.Request{}, hint.Errorf("give either commands or a file", "unexpected -f beside -c")
	case len(commands) > 0:
		return c.request(func(d jobfile.Defaults) (*input.Input, error) { return input.Commands(commands, d) }), nil
	case c.given("file") && c.nonEmpty("file") == "":
		return input.Request{}, c.err
	case c.given("file"):
		return c.requestOfFile(c.text("file"), operands), nil
	case len(operands) > 0 && (operands[0] == "" || namesJobfile(operands[0])),
		len(operands) > 0 && c.given("format") && input.NamesFile(operands[0]):
		return c.requestOfFile(operands[0], operands[1:]), nil
	case len(operands) > 0 || c.isOn("list") || stdinIsTerminal():
	case c.given("format") || stdinIsFile():
		return c.requestOfFile("-", nil), nil
	case !stdinIsNull():
		request := c.requestOfFile("-", nil)
		request.Open = refusingEmptyPipe(request.Open, c.commandLine)
		return request, nil
	}
	return requestOfProject(c)
}

func listJobs(request input.Request) error {
	request.All = true
	in, err := request.Select()
	if err != nil {
		return err
	}
	var list strings.Builder
	if err := in.List(&list); err != nil {
		return err
	}
	return show(list.String())
}

func watch(c *invocation, request input.Request, config run.Config) error {
	for _, name := range []string{"resume", "fail-fast", "max-failures"} {
		if c.given(name) {
			return hint.Errorf(dropOne,
				"--watch takes no --%s: it outlasts failures, and skips what is up to date", name)
		}
	}
	return errorOf(run.Watch(config, func() (run.Config, error) {
		c.err = nil // A file that a flag names may have been corrected.
		return configure(c, request)
	}))
}

// explainNoMatch improves the hint for operands that were meant as something other than jobs.
func explainNoMatch(c *invocation, names []string, err error) error {
	if !errors.Is(err, job.ErrNoMatch) || len(names) == 0 || strings.HasPrefix(hint.Of(err), "did you mean") {
		return err
	}
	switch hasFile := c.given("file") || len(names) < len(c.operands); {
	case hasFile && input.LooksLikeJobfile(names[0]):
		return hint.Errorf("run takes one jobfile, and then names of its jobs", "%w", err)
	case slices.ContainsFunc(names, isAssignment):
		return hint.Errorf("to set a variable, put -e before it", "%w", err)
	case !hasFile && (areWholeCommands(names) || asksForItems(names)):
		return hint.Errorf("to run commands: "+asCommands(c.commandLine), "%w", err)
	}
	return hint.Errorf("name jobs as operands or with --only NAME; --list shows them", "%w", err)
}

// isAssignment recognises the V=1 that make and go-task take among their targets.
func isAssignment(operand string) bool {
	name, _, found := strings.Cut(operand, "=")
	return found && !strings.Contains(operand, " ") && name == strings.ToUpper(name) && !strings.HasPrefix(name, "-")
}
