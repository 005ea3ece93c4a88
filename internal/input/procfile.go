package input

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/text/dotenv"
	"github.com/taskq/taskq/jobfile"
)

// isProcfile is true of Procfile, Procfile.dev and the like.
func isProcfile(path string) bool {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return strings.EqualFold(stem, "Procfile") && !LooksLikeJobfile(path)
}

// readProcfile has the jobs run beside the file and with its .env, as foreman does.
func (in *Input) readProcfile(name string, source io.Reader, defaults jobfile.Defaults) error {
	dir := filepath.Dir(in.Path)
	beside, err := readDotenv(filepath.Join(dir, ".env"))
	if err != nil {
		return err
	}
	defaults.TTY = cmp.Or(defaults.TTY, new(term.IsTerminal(syscall.Stdout)))
	in.Jobs, err = jobfile.Procfile(name, source, defaults, beside)
	if dir != "." {
		for i := range in.Jobs {
			in.Jobs[i].Dir = dir
		}
	}
	return err
}

// peekProcfile leaves the .env unread, which may be a pipe.
func peekProcfile(path string) *Input {
	file, err := os.Open(path)
	if err != nil {
		return &Input{}
	}
	defer file.Close()
	jobs, err := jobfile.Procfile(path, file, jobfile.Defaults{}, nil)
	if err != nil {
		return &Input{}
	}
	return &Input{Jobs: jobs}
}

// readDotenv passes over a directory too, since .env is a common name for a Python environment.
func readDotenv(path string) ([]string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, nil
	}
	return dotenv.Read(path)
}
