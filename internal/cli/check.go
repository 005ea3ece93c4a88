package cli

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "report every error in a jobfile, and run nothing",
		UsageText: "taskq check [flags] FILE...",
		Description: `Exits 0 if every FILE is valid, and 2 if not.

Examples:
  taskq check jobs.yaml
  generate | taskq check --format jsonl -`,
		Flags:  []cli.Flag{formatFlag()},
		Action: check,
	}
}

func check(c *cli.Context) (err error) {
	paths := c.Args().Slice()
	if len(paths) == 0 {
		if !c.IsSet("format") || stdinIsTerminal() {
			return hint.Errorf("for example: taskq check jobs.yaml", "no file given")
		}
		paths = []string{"-"}
	}
	for _, path := range paths {
		if problem := checkFile(&flagReader{Context: c}, path); problem != nil {
			conclude(err) // only the last is left for Main to print
			err = problem
		}
	}
	return err
}

func checkFile(flags *flagReader, path string) error {
	in, err := openInput(flags, path, jobfile.Defaults{})
	if err != nil {
		return err
	}
	count, noun := 0, "jobs"
	for _, err := range in.all() {
		if err != nil {
			return err
		}
		count++
	}
	if count == 1 {
		noun = "job"
	}
	fmt.Fprintf(os.Stderr, "%s: ok, %d %s\n", path, count, noun)
	return nil
}
