package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// requestOfRun works out which file and which of its jobs the command line
// means. For a taskq.yaml that is found above, it changes to that directory.
func requestOfRun(c *invocation) (input.Request, error) {
	commands, operands := c.list("command"), c.operands
	switch {
	case len(commands) > 0 && len(operands) > 0:
		return input.Request{}, hint.Errorf("quote each command whole, as in -c 'make test', and give no file with -c", "unexpected %q beside -c", operands[0])
	case len(commands) > 0 && c.given("file"):
		return input.Request{}, hint.Errorf("give either commands or a file", "unexpected -f beside -c")
	case len(commands) > 0:
		return c.request(func(d jobfile.Defaults) (*input.Input, error) { return input.Commands(commands, d) }), nil
	case c.given("file") && c.text("file") == "":
		return input.Request{}, hint.Errorf("check that the variable it came from is set", "--file is empty")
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

func requestOfProject(c *invocation) (input.Request, error) {
	first := slices.Concat(c.operands, []string{""})[0]
	// A missing file is reported as that, unless a job has its name.
	if input.LooksLikeJobfile(first) && projectWith(first) == nil {
		return c.requestOfFile(first, c.operands[1:]), nil
	}
	project, err := input.Nearest()
	switch {
	case err != nil:
		return input.Request{}, err
	case project == nil && input.NamesFile("Procfile") && (len(c.operands) == 0 || input.Peek("Procfile").HasJob(first)):
		return input.Request{}, hint.Errorf("for the Procfile: "+inProject(&input.Project{Name: "Procfile"}, c.commandLine), "there is no taskq.yaml here or above")
	case project == nil && len(c.operands) == 0:
		return input.Request{}, hint.Errorf("name a jobfile, as in `taskq run jobs.yaml`, or pipe in commands, one a line", "no jobs given, and there is no taskq.yaml here or above")
	case project == nil && len(c.operands) == 1 && isDirectory(first):
		return input.Request{}, hint.Errorf("name a jobfile, as in `taskq run jobs.yaml`", "%s is a directory, and there is no taskq.yaml here or above to have such a job", first)
	case project == nil:
		return input.Request{}, hint.Errorf("name a jobfile or, to run a command: "+asCommands(c.commandLine),
			"cannot read %s: it is no file, and there is no taskq.yaml here or above to have such a job", first)
	case project.Above:
		note("using %s", project.Path())
		c.typedIn, err = os.Getwd()
	}
	return c.requestOfFile(project.Name, c.operands), errors.Join(err, project.Enter())
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (c *invocation) requestOfFile(path string, names []string) input.Request {
	request := c.request(func(d jobfile.Defaults) (*input.Input, error) { return openInput(c, path, d) })
	request.Names, request.Args = names, c.passed
	return request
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
