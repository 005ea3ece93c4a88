package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// This file decides when run means the nearest taskq.yaml, and what it then refuses.

// usableProject returns the nearest project, where one that is refused counts as none.
func usableProject() *input.Project {
	if project, err := input.Nearest(); err == nil {
		return project
	}
	return nil
}

func projectHasJob(name string) bool {
	project := usableProject()
	return project != nil && input.Peek(project.Path()).HasJob(name)
}

// namesJobfile reports whether the first operand of run is its input. A job of the
// project comes before a file of the same name, which is usually a script or a program.
func namesJobfile(operand string) bool {
	if isFile := input.NamesFile(operand); !isFile || operand == "-" || input.LooksLikeJobfile(operand) {
		return isFile
	}
	project := usableProject()
	if project == nil {
		return true
	}
	in := input.Peek(project.Path())
	if len(in.Jobs) == 0 { // It may have an error, which running a program as a jobfile would hide.
		return isPlainFile(operand) || strings.Contains(operand, "/")
	}
	return !in.HasJob(operand)
}

// requestOfProject changes to the directory of the nearest taskq.yaml.
func requestOfProject(c *invocation) (input.Request, error) {
	// A missing file is reported as that, unless a job has its name.
	if first := c.parsed.Args().First(); input.LooksLikeJobfile(first) && !projectHasJob(first) {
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
	request := c.requestOfFile(project.Name, c.operands)
	if c.command.Name == "run" && !request.NamesAny() && !c.isOn("list") {
		request.Open = needingDefault(request.Open, inProject(project, c.commandLine))
	}
	return request, errors.Join(err, project.Enter())
}

type opener = func() (*input.Input, error)

// needingDefault keeps a bare run from starting every job of a project, deploy and clean included.
func needingDefault(open opener, runAll string) opener {
	return func() (*input.Input, error) {
		in, err := open()
		if err != nil || len(in.Default) > 0 || len(in.Jobs) == 0 {
			return in, err
		}
		if in.HasJob("default") { // In go-task, that name is enough.
			return nil, hint.Errorf(`beside jobs, write "default: default"`,
				"no job is named, and the job called default is not the default of %s", in.Path)
		}
		var list strings.Builder
		in.Selected = job.NewGraph(in.Jobs).All()
		if err := in.List(&list); err != nil {
			return nil, err
		}
		jobs := strings.ReplaceAll("\n"+strings.TrimSuffix(list.String(), "\n"), "\n", "\n  ")
		return nil, hint.Errorf("to run them all: "+runAll+`; or name one of these, here or as "default: JOB":`+jobs,
			"no job is named, and %s has no default", in.Path)
	}
}

// refusingEmptyPipe is for a bare run beside a project with a default. A CI step's stdin
// may be a pipe that nothing writes to, and the step must not pass with no job run.
func refusingEmptyPipe(open opener, line commandLine) opener {
	return func() (*input.Input, error) {
		in, err := open()
		if err != nil {
			return nil, err
		}
		jobs := in.Stream
		in.Stream = func(yield func(job.Job, error) bool) {
			for j, err := range jobs {
				if !yield(j, err) || err != nil {
					return
				}
			}
			if in.HasReadAny() {
				return
			}
			if project := usableProject(); project != nil && mayHaveDefault(project) {
				advice := "if no commands are fine: `taskq run -`; for " + project.Name + ": "
				yield(job.Job{}, hint.Errorf(advice+inProject(project, line),
					"stdin is an empty pipe, and %s was not run", project.Path()))
			}
		}
		return in, nil
	}
}

// mayHaveDefault is true also of a file that cannot be read.
func mayHaveDefault(project *input.Project) bool {
	in := input.Peek(project.Path())
	return len(in.Default) > 0 || in.HasJob("default") || in.Path == ""
}

func noProject(c *invocation) error {
	const none, nameOne = "there is no taskq.yaml here or above", "name a jobfile, as in `taskq run jobs.yaml`"
	first := c.parsed.Args().First()
	if name := jobfileWith(first); name != "" {
		return hint.Errorf(name+" has that job: "+inProject(&input.Project{Name: name}, c.commandLine), none)
	}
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

// jobfileWith returns a YAML file of the current directory that has the job, or "".
func jobfileWith(name string) string {
	const mostFiles = 20
	if name == "" {
		return ""
	}
	files, _ := filepath.Glob("*.y*ml") // The pattern is valid.
	for _, file := range files[:min(len(files), mostFiles)] {
		if input.Peek(file).HasJob(name) {
			return file
		}
	}
	return ""
}

// inProject returns the command that runs the line on a project's file, whatever files lie here.
func inProject(project *input.Project, line commandLine) string {
	line.command, line.flags = runCommand(), append([]string{"--file=" + project.Name}, line.flags...)
	if project.Above {
		return "`cd " + shell.Quote(project.Dir) + " && " + line.spell()[1:]
	}
	return line.spell()
}
