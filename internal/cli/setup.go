package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:        "schema",
		Usage:       "print the JSON Schema of a jobfile, for editors",
		Description: "Example:\n  taskq schema > taskq.schema.json",
		Before:      takesNone("to validate a jobfile: `taskq check FILE`"),
		Action:      func(*cli.Context) error { return show(string(jobfile.Schema())) },
	}
}

func manualCommand() *cli.Command {
	return &cli.Command{
		Name:        "manual",
		Usage:       "print the man page",
		Description: "Example:\n  taskq manual > taskq.1 && man ./taskq.1",
		Before:      takesNone("for one command: `taskq COMMAND --help`"),
		Action:      func(*cli.Context) error { return show(manual.Page(version(), commands())) },
	}
}

func completionCommand() *cli.Command {
	const example = "for example: `taskq completion bash`"
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the Tab completion script for a shell",
		ArgsUsage: "bash|zsh|fish",
		Description: `The script holds the commands and flags, so print it again after an upgrade. It
asks taskq only for the names of jobs, which runs none of them.

Examples:
  eval "$(taskq completion bash)"
  taskq completion fish > ~/.config/fish/completions/taskq.fish`,
		Before: takes(1, 1, "a shell: bash, zsh or fish", example),
		Action: func(c *cli.Context) error {
			switch c.Args().First() {
			case "bash":
				return show(manual.Bash(commands()))
			case "zsh":
				return show(manual.Zsh(commands()))
			case "fish":
				return show(manual.Fish(commands()))
			}
			return hint.Errorf(example, "name one shell: bash, zsh or fish")
		},
	}
}

// completeJobs prints the names that Tab can offer after its arguments, the last
// of which is being typed. It reads a jobfile, and never runs or reports anything.
func completeJobs(c *cli.Context) error {
	typed := c.Args().Slice()
	if len(typed) < 2 || typed[0] != "run" {
		return nil
	}
	before, prefix := typed[1:len(typed)-1], typed[len(typed)-1]
	line := split(runCommand(), before)
	if slices.Contains(before, "--") && len(line.operands) > 0 {
		return nil
	}
	names := input.Peek(jobfileOf(line)).Names(prefix)
	if len(names) == 0 {
		return nil
	}
	return show(strings.Join(names, "\n") + "\n")
}

// jobfileOf returns the file of a line that the shell has not expanded yet, or "".
func jobfileOf(line commandLine) string {
	expand := func(path string) string {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			return filepath.Join(os.Getenv("HOME"), rest)
		}
		return path
	}
	if path, given := line.value("file"); given {
		return expand(path)
	}
	if len(line.operands) > 0 && namesJobfile(expand(line.operands[0])) {
		return expand(line.operands[0])
	}
	if project := usableProject(); project != nil {
		return project.Path()
	}
	return ""
}

func showVersion(*cli.Context) error { return show("taskq version " + version() + "\n") }

// releaseVersion is set by the linker in a release.
var releaseVersion string

// version names the build, such as "1.2.3 (commit 0a1b2c3d4e5f, go1.26.0, linux/amd64)".
func version() string {
	var stamped, commit, modified string
	if info, ok := debug.ReadBuildInfo(); ok {
		if number, known := strings.CutPrefix(info.Main.Version, "v"); known {
			stamped = number
		}
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				modified = "modified, "
			}
		}
	}
	return fmt.Sprintf("%s (%s%s%s, %s/%s)", cmp.Or(releaseVersion, stamped, "devel"),
		commit, modified, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
