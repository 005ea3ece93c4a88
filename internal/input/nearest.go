package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// Project is the taskq.yaml that is nearest to the current directory.
type Project struct {
	// Dir is absolute, and Name is the file's name in it.
	Dir, Name string
	// Above is set unless Dir is the current directory.
	Above bool
}

// Path is absolute.
func (p *Project) Path() string { return filepath.Join(p.Dir, p.Name) }

// Nearest looks here and above, and returns nil if there is none.
func Nearest() (*Project, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot look for taskq.yaml: %w", err)
	}
	for dir := here; ; dir = filepath.Dir(dir) {
		names := slices.DeleteFunc(jobfile.ProjectNames(), func(name string) bool {
			_, err := os.Lstat(filepath.Join(dir, name))
			return err != nil
		})
		switch {
		case len(names) > 1:
			return nil, hint.Errorf("remove one, or name it with -f", "%s has both a taskq.yaml and a taskq.yml", dir)
		case len(names) == 1:
			project := &Project{Dir: dir, Name: names[0], Above: dir != here}
			return project, project.checkOwner()
		case dir == filepath.Dir(dir):
			return nil, nil
		}
	}
}

// checkOwner keeps a file that someone has left in /tmp or /home from running as
// the user. A link must pass, and so must the file behind it.
func (p *Project) checkOwner() error {
	if !p.Above {
		return nil
	}
	for _, stat := range []func(string) (os.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(p.Path())
		if err != nil {
			return err
		}
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() {
			return hint.Errorf("if you trust it, run taskq in its directory",
				"%s belongs to another user, and was not read", p.Path())
		}
	}
	return nil
}

// Enter makes the project's directory the current one, so that a run is the same
// from wherever in the project it is started.
func (p *Project) Enter() error {
	if !p.Above {
		return nil
	}
	return errors.Join(os.Chdir(p.Dir), os.Setenv("PWD", p.Dir))
}

// NamesFile reports whether the first operand of run is its input, and not a job.
func NamesFile(operand string) bool {
	info, err := os.Stat(operand)
	return operand == "-" || err == nil && !info.IsDir()
}
