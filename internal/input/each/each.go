// Package each makes jobs from a command with placeholders and a stream of
// items or blocks. It knows nothing of processes or flags.
package each

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
	"github.com/taskq/taskq/jobfile"
)

// Options are the operands and flags of taskq each.
type Options struct {
	// Operands holds the command, then any lists.
	Operands []string
	// Files are lists that come before those of Operands.
	Files                  []string
	Null, CSV, TSV, Header bool
	// ColumnSeparator is a regular expression, or with CSV one character.
	ColumnSeparator string
	// MaxItems is the most items for one job. Zero means one.
	MaxItems int
	// Replace stands for the item in place of {}.
	Replace string
	// Inputs and Outputs are those of each job, with placeholders.
	Inputs, Outputs []string
	// Plus turns on the further placeholders.
	Plus bool
	// Pipe, if set, gives each job a block of the input in place of an item.
	Pipe     *Pipe
	Defaults jobfile.Defaults
	// OutputDir is looked at only for a placeholder, which it cannot have.
	OutputDir string
	// IsFlag, if set, reports whether a word is one of taskq's own flags.
	IsFlag func(word string) bool
	// Warn, if set, is told what looks like a mistake but stops nothing, once for each kind.
	Warn func(problem error)
}

// Source makes the jobs.
type Source struct {
	options  Options
	operands []string
	// lists has at least one, which by default is stdin.
	lists     []list
	separator separator
	base      job.Job
	command   *command
}

// New checks the command. Its errors carry hints.
func New(options Options) (*Source, error) {
	operands, lists, err := splitOperands(options.Operands, options.Files)
	if err != nil {
		return nil, err
	}
	s := &Source{options: options, operands: operands, lists: lists}
	if err := s.checkOptions(); err != nil {
		return nil, err
	}
	s.separator, err = separatorOf(options)
	if err != nil {
		return nil, err
	}
	s.base, err = jobfile.Command(s.operands[0], options.Defaults)
	if err != nil {
		return nil, err
	}
	// With --header this only finds mistakes early: the names are not known yet.
	s.command, err = s.compile(nil)
	if err != nil {
		return nil, err
	}
	return s, s.refuseHabits()
}

func (s *Source) checkOptions() error {
	stdins := len(slices.DeleteFunc(slices.Clone(s.lists), func(l list) bool { return l.path != stdinPath }))
	switch o := s.options; {
	case len(s.operands) == 0:
		return hint.Errorf("for example: taskq each gzip ::: *.log; to run lines as commands, use taskq run",
			"each needs a command")
	case o.CSV && o.TSV, o.Null && (o.CSV || o.TSV):
		return hint.Errorf("keep one", "-0, --csv and --tsv exclude each other")
	case o.TSV && o.ColumnSeparator != "":
		return hint.Errorf("keep one; for another separator with quoted cells, use --csv --colsep",
			"--tsv and --colsep exclude each other")
	case o.Pipe != nil:
		return s.checkPipe()
	case o.Header && !s.isTable():
		return hint.Errorf("add --csv, --tsv, --colsep or --pipe", "--header needs a table")
	case (o.Null || o.CSV || o.TSV) && !slices.ContainsFunc(s.lists, list.isFile):
		return hint.Errorf("to read the items from a file, write :::: before it, with four colons",
			"-0, --csv and --tsv are for stdin or a file, not for the items after :::")
	case o.Header && !s.isStreamed():
		return hint.Errorf("delete the header, and count the columns as {1}, {2} and so on",
			"--header needs the table to be stdin or a file, and the only list")
	case stdins > 1:
		return hint.Errorf("put the other lists in files", "only one list can come from stdin")
	case o.MaxItems < 0:
		return hint.Errorf("use 1 or more", "-n %d is negative", o.MaxItems)
	case o.MaxItems > 1 && s.hasColumns():
		return hint.Errorf("remove -n: each row or combination is one job",
			"-n cannot be used with columns or several ::: lists")
	}
	return nil
}

func (s *Source) isTable() bool {
	return s.options.CSV || s.options.TSV || s.options.ColumnSeparator != ""
}

func (s *Source) hasColumns() bool { return s.isTable() || len(s.lists) > 1 }

// isStreamed reports whether the items are those of one input, which is read as the jobs run.
func (s *Source) isStreamed() bool { return len(s.lists) == 1 && s.lists[0].isFile() }

// ReadsStdin reports whether any items come from stdin.
func (s *Source) ReadsStdin() bool {
	return slices.ContainsFunc(s.lists, func(l list) bool { return l.path == stdinPath })
}

// Jobs yields each job as soon as its items have arrived. An error ends the
// sequence, after the jobs of all items before it.
func (s *Source) Jobs(stdin io.Reader) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		if err := s.yieldJobs(stdin, yield); err != nil && !errors.Is(err, io.EOF) {
			yield(job.Job{}, err)
		}
	}
}

// Preview yields the same jobs as Jobs, but consumes no input and gives no
// warning. It is nil if an input can be read only once.
func (s *Source) Preview(stdin *os.File) iter.Seq2[job.Job, error] {
	var again io.Reader
	for _, l := range s.lists {
		switch {
		case l.path == stdinPath:
			again = records.Ahead(stdin)
			if again == nil {
				return nil
			}
		case l.isFile():
			// On BSD and macOS, all who open /dev/fd/N share one position in the file.
			info, err := os.Stat(l.path)
			if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(l.path, "/dev/") {
				return nil
			}
		}
	}
	quiet := *s
	quiet.options.Warn = nil
	return quiet.Jobs(again)
}

// CheckSheet finds a bad row before any job has run, if the table can be read twice. It
// leaves the rest of a very long one to be checked as it is read, so that the jobs can start.
func (s *Source) CheckSheet(stdin *os.File) error {
	if !s.isTable() || !s.isStreamed() {
		return nil
	}
	rows, preview := 0, s.Preview(stdin)
	if preview == nil {
		return nil
	}
	for _, err := range preview {
		if rows++; err != nil || rows == mostRows {
			return err
		}
	}
	return nil
}

func (s *Source) yieldJobs(stdin io.Reader, yield func(job.Job, error) bool) (err error) {
	var next itemReader
	command := s.command
	if s.isStreamed() {
		var in input
		if in, err = s.lists[0].open(stdin); err != nil {
			return err
		}
		defer in.Close()
		if s.isTable() {
			command, next, err = s.readSheet(in)
		} else {
			next = s.lines(in)
		}
	} else {
		next, err = s.combine(stdin)
	}
	if err != nil {
		return err
	}
	if s.options.MaxItems > 1 {
		next = batches(next, s.options.MaxItems, command)
	}
	for number := uint64(1); ; number++ {
		it, err := next()
		if err != nil {
			return err
		}
		it.number = number
		j := command.job(s.base, it)
		j.Label = s.label(it.values)
		if !yield(j, nil) {
			return nil
		}
	}
}

func (s *Source) label(values []string) string {
	switch {
	case len(values) == 1:
		return values[0]
	case !s.hasColumns():
		return fmt.Sprintf("%s +%d", values[0], len(values)-1)
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(values), isBlank), " ")
}
