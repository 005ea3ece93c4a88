package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/run"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run a jobfile, or piped commands",
		ArgsUsage: "[FILE] [JOB...] [-- ARG...]",
		Description: `Runs the named jobs of a jobfile or Procfile, or else its default, or else all.
With no FILE it uses the nearest taskq.yaml, here or above, in that directory.
With -, or no operands and no terminal, it runs each line of stdin as it comes.
The ARGs are "$@" of the named jobs.

A jobfile (taskq schema has every key):
  jobs:
    build: {cmd: cc -o app main.c, inputs: main.c, outputs: app}
    test: {cmd: ./app, needs: build, retries: 1, timeout: 10m}
    db: {cmd: redis-server, service: true, ready: redis-cli ping}

Examples:
  taskq run jobs.yaml -j 4
  taskq run test -- -v
  taskq run --watch --ui
  generate | taskq run -j 4
  taskq run -c 'make lint' -c 'make test'`,
		Flags: append([]cli.Flag{
			general.text("file f", "use the jobfile `FILE`, so that every operand is a job"),
			general.toggle("list", "list the jobs and what they are for, and run nothing"),
			formatFlag(),
			general.toggle("watch", "keep running, and rerun the jobs whose inputs change"),
			general.list("command c", "run `COMMAND` as a job"),
		}, runFlags()...),
		Action: action(runOrList),
	}
}

func runOrList(c *invocation) error {
	hidden := hiddenJob(c)
	request, err := requestOfRun(c)
	if err != nil {
		return err
	}
	if hidden != nil {
		request.Open = blameHiddenJob(request.Open, hidden)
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
	case len(operands) > 0 && (operands[0] == "" || input.NamesFile(operands[0])):
		return c.requestOfFile(operands[0], operands[1:]), nil
	case len(operands) == 0 && !c.isOn("list") && !stdinIsTerminal() && (!c.isOn("watch") || !stdinIsNull()):
		noteUnusedProject(c)
		request := c.requestOfFile("-", nil)
		request.Open = warnOfEmptyPipe(c, request.Open)
		return request, nil
	}
	return requestOfProject(c)
}

// requestOfProject changes to the directory of the nearest taskq.yaml.
func requestOfProject(c *invocation) (input.Request, error) {
	// A missing file is reported as that, unless a job has its name.
	if first := c.parsed.Args().First(); input.LooksLikeJobfile(first) && projectWith(first) == nil {
		return c.requestOfFile(first, c.operands[1:]), nil
	}
	project, err := input.Nearest()
	switch {
	case err != nil:
		return input.Request{}, err
	case project == nil:
		return input.Request{}, noProject(c)
	case project.Above:
		note("using %s", project.Path())
		c.typedIn, err = os.Getwd()
	}
	return c.requestOfFile(project.Name, c.operands), errors.Join(err, project.Enter())
}

func noProject(c *invocation) error {
	const none, nameOne = "there is no taskq.yaml here or above", "name a jobfile, as in `taskq run jobs.yaml`"
	first := c.parsed.Args().First()
	switch info, err := os.Stat(first); {
	case input.NamesFile("Procfile") && (len(c.operands) == 0 || input.Peek("Procfile").HasJob(first)):
		return hint.Errorf("for the Procfile: "+inProject(&input.Project{Name: "Procfile"}, c.commandLine), none)
	case len(c.operands) == 0:
		return hint.Errorf(nameOne+", or pipe in commands, one a line", "no jobs given, and "+none)
	case len(c.operands) == 1 && err == nil && info.IsDir():
		return hint.Errorf(nameOne, "%s is a directory, and %s to have such a job", first, none)
	}
	return hint.Errorf("name a jobfile or, to run a command: "+asCommands(c.commandLine),
		"cannot read %s: it is no file, and %s to have such a job", first, none)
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
