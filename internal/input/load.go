// Package input gets the jobs that a command is about: it opens their input, reads
// it in the right format, and selects among them. It knows nothing of flags, or
// of how jobs run.
package input

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input/blocks"
	"github.com/taskq/taskq/internal/input/each"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
	"github.com/taskq/taskq/jobfile"
)

// The formats of input.
const (
	YAML     = "yaml"
	JSON     = "json" // which is read as YAML
	Lines    = "lines"
	JSONL    = "jsonl"
	Crontab  = "crontab"
	Procfile = "procfile"
)

// Formats are all that Open takes.
var Formats = []string{YAML, JSON, Lines, JSONL, Crontab, Procfile}

// Input is the jobs of a command: all at once, or as a stream.
type Input struct {
	// Jobs are as they were read. Graph links them, and Selected are those to run.
	Jobs     []job.Job
	Graph    *job.Graph
	Selected job.View
	// Collected is set if Jobs were a Stream, which had to be read to its end.
	Collected bool

	Stream iter.Seq2[job.Job, error]
	// Preview yields the jobs of Stream without consuming them. It is nil for input that can be read only once.
	Preview iter.Seq2[job.Job, error]
	// Cuts is set if the jobs of Stream are blocks that can end early.
	Cuts *blocks.Cuts
	// Concurrency is nil unless a jobfile sets it.
	Concurrency *int
	// Resources are nil unless a jobfile was read. They include those of its defaults.
	Resources job.Resources
	// Default names the jobs that run when none is named.
	Default []string
	// Order and Timings are as arranged. Share is nil unless the jobs are one part of a split.
	Order   job.Order
	Timings *timings.Table
	Share   *shard.Share
	// AsNamed is set if Jobs were sorted by the names that asked for them, and are to start in that order.
	AsNamed bool
	// Path is empty for stdin and for arguments.
	Path string
	// Format is empty for arguments.
	Format string

	source *notingReader
	// otherFiles are the included files and the tables.
	otherFiles, envFiles []string
	includes             []string
	// Notes say what the format has that the jobs do not.
	Notes []string
}

// Commands returns a job for each command.
func Commands(commands []string, defaults jobfile.Defaults) (*Input, error) {
	in := &Input{}
	for _, command := range commands {
		j, err := jobfile.Command(command, defaults)
		if err != nil {
			return nil, err
		}
		in.Jobs = append(in.Jobs, j)
	}
	return in, nil
}

// Open reads path, or stdin for "" and "-". An empty format means the usual one
// for that path. A file that is streamed stays open until taskq exits.
func Open(path, format string, defaults jobfile.Defaults) (*Input, error) {
	in, source := &Input{}, os.Stdin
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
			return nil, hint.Errorf("check the file's name and permissions", "cannot read %s: %w", path, pathErr.Err)
		}
		in.Path, source = path, file
	}
	name := cmp.Or(in.Path, "stdin")
	in.Format = cmp.Or(format, usualFormat(in.Path))
	switch in.Format {
	case Lines:
		in.streamFrom(source, func(r io.Reader) iter.Seq2[job.Job, error] { return jobfile.Lines(name, r, defaults) })
	case JSONL:
		in.streamFrom(source, func(r io.Reader) iter.Seq2[job.Job, error] {
			return jobfile.JSONLines(name, r, defaults)
		})
	case Crontab:
		defer closeUnlessStdin(source)
		return in, in.readCrontab(name, source, defaults)
	case Procfile:
		defer closeUnlessStdin(source)
		return in, in.readProcfile(name, source, defaults)
	default:
		defer closeUnlessStdin(source)
		defaults.ReadSheet = each.ReadSheet
		file, err := jobfile.Read(name, source, defaults)
		if err != nil {
			return nil, err
		}
		in.Jobs, in.Concurrency, in.Default = file.Jobs, file.Concurrency, file.Default
		in.Resources, in.Order, in.otherFiles, in.includes = file.Resources, file.Order, file.Sources, file.Includes
	}
	return in, nil
}

func closeUnlessStdin(file *os.File) {
	if file != os.Stdin {
		file.Close()
	}
}

func (in *Input) streamFrom(file *os.File, read func(io.Reader) iter.Seq2[job.Job, error]) {
	in.source = &notingReader{Reader: file}
	in.Stream = read(in.source)
	if ahead := records.Ahead(file); ahead != nil {
		in.Preview = read(ahead)
	}
}

// notingReader notes whether it has given a byte.
type notingReader struct {
	io.Reader
	gaveAny bool
}

func (r *notingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.gaveAny = r.gaveAny || n > 0
	return n, err
}

// HasReadAny tells a stream of blank lines or comments, once it has ended, from one without a byte.
func (in *Input) HasReadAny() bool { return in.source != nil && in.source.gaveAny }

// readCrontab has the jobs run in the user's home directory and with few variables, as cron does.
func (in *Input) readCrontab(name string, source io.Reader, defaults jobfile.Defaults) (err error) {
	in.Jobs, in.Notes, err = jobfile.Crontab(name, source, defaults)
	home, _ := os.UserHomeDir() // Without one, they run where any job does.
	for i := range in.Jobs {
		in.Jobs[i].Dir, in.Jobs[i].BareEnv = cmp.Or(in.Jobs[i].Dir, home), true
	}
	return err
}

func usualFormat(path string) string {
	switch {
	case path == "":
		return Lines
	case strings.EqualFold(filepath.Ext(path), ".jsonl"):
		return JSONL
	case isProcfile(path):
		return Procfile
	}
	return YAML
}

// LooksLikeJobfile goes by the extension alone.
func LooksLikeJobfile(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(path)))
}

// All yields the selected jobs, whether they were read at once or are streamed.
func (in *Input) All() iter.Seq2[job.Job, error] {
	if in.Stream != nil {
		return in.Stream
	}
	return func(yield func(job.Job, error) bool) {
		for _, e := range in.Selected {
			if !yield(e.Alone(), nil) {
				return
			}
		}
	}
}

// Count reads the input to its end, or to its first error.
func (in *Input) Count() (count int, err error) {
	for _, err := range in.All() {
		if err != nil {
			return count, err
		}
		count++
	}
	return count, nil
}
