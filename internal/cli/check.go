package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "report every error in a jobfile, and run nothing",
		ArgsUsage: "[FILE...]",
		Description: `Exits 0 if every FILE is valid, and 2 if not. With no FILE it checks the nearest
taskq.yaml.

Examples:
  taskq check jobs.yaml
  generate | taskq check --format jsonl -`,
		Flags:  []cli.Flag{formatFlag(), resourceFlag(general)},
		Action: action(check),
	}
}

func check(c *invocation) (err error) {
	paths := c.operands
	if len(paths) == 0 && !c.given("format") && usableProject() != nil {
		request, err := requestOfProject(c)
		if err != nil {
			return err
		}
		return checkJobs(request)
	}
	if len(paths) == 0 {
		if !c.given("format") || stdinIsTerminal() {
			return hint.Errorf("for example: `taskq check jobs.yaml`", "no file given")
		}
		paths = []string{"-"}
	}
	for _, path := range paths {
		if problem := checkJobs(c.requestOfFile(path, nil)); problem != nil {
			conclude(err) // only the last is left for Main to print
			err = problem
		}
	}
	return err
}

func checkJobs(request input.Request) error {
	request.All = true
	in, err := request.Load()
	if err != nil {
		return err
	}
	count, err := in.Count()
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s: ok, %s\n", cmp.Or(in.Path, "-"), phrase.Count(count, "job"))
	return nil
}
