package cli

import (
	"os"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
)

func formatFlag() flag {
	return flag{Long: "format", Placeholder: "FORMAT", Choices: input.Formats, Usage: "read the input as FORMAT", Default: "yaml for a file, lines for stdin"}
}

// openInput reads path as --format says.
func openInput(c *invocation, path string, defaults jobfile.Defaults) (*input.Input, error) {
	format := c.choice("format")
	if c.err != nil {
		return nil, c.err
	}
	in, err := input.Open(path, format, defaults)
	if err != nil {
		return nil, err
	}
	for _, text := range in.Notes {
		note("%s", text)
	}
	return in, nil
}

// request returns how to load the jobs that open gives, with the flags' defaults.
func (c *invocation) request(open func(jobfile.Defaults) (*input.Input, error)) input.Request {
	return input.Request{
		Selection:   job.Selection{Only: c.list("only"), Skip: c.list("skip")},
		Arrangement: c.arrangement(),
		Open: func() (*input.Input, error) {
			defaults := c.jobDefaults()
			if c.err != nil {
				return nil, c.err
			}
			return open(defaults)
		},
	}
}

// wholeFile returns how to load every job of a file.
func (c *invocation) wholeFile(path string) input.Request {
	request := c.requestOfFile(path, nil)
	request.All = true
	return request
}

func stdinIsTerminal() bool { return term.IsTerminal(0) }

func stdinIsPipe() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}

func stdinIsFile() bool {
	info, err := os.Stdin.Stat()
	return err == nil && info.Mode().IsRegular()
}

func stdinIsNull() bool {
	stdin, _ := os.Stdin.Stat()
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(stdin, null)
}
