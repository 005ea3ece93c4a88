package each

import (
	"cmp"
	"fmt"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/input/blocks"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	defaultBlockSize    = 1 << 20
	defaultBlockTimeout = time.Second
)

// Pipe has the options that go only with --pipe. Each may be left out.
type Pipe struct {
	BlockSize    int64
	BlockTimeout *time.Duration
	RecordLines  int
	RecordStart  string
}

func (s *Source) checkPipe() error {
	o := s.options
	formats := []bool{o.Null, o.CSV || o.TSV, o.Pipe.RecordLines > 0, o.Pipe.RecordStart != ""}
	switch {
	case !s.isStreamed():
		return hint.Errorf("give the data on stdin, or as one file after -a", "--pipe takes no lists of items")
	case len(slices.DeleteFunc(formats, func(chosen bool) bool { return !chosen })) > 1:
		return hint.Errorf("keep one", "-0, --csv, --tsv, --record-lines and --record-start exclude each other")
	case o.ColumnSeparator != "" && !o.CSV:
		return hint.Errorf("drop --colsep, or add --csv if quoted cells may hold line ends",
			"--pipe does not split lines into columns")
	case o.MaxItems > 0 && o.Pipe.BlockSize > 0:
		return hint.Errorf("keep one", "-n and --block both set the size of a block")
	case o.Replace != "":
		return hint.Errorf("drop -I: the job reads its block on stdin",
			"with --pipe there is no item for %q to stand for", o.Replace)
	case len(o.Inputs)+len(o.Outputs) > 0:
		return hint.Errorf("to skip the blocks that are done, use --log FILE --resume",
			"--pipe takes no --inputs or --outputs")
	}
	return nil
}

// itemInPipe finds a {} that is a word by itself, and that no program such as xargs fills in.
func (s *Source) itemInPipe() error {
	words := slices.Concat(s.command.simpleCommands()...)
	takesBraces := func(word string) bool { return isOneOf(word, placeholderPrograms) || isOneOf(word, bracePrograms) }
	if !slices.Contains(words, "{}") || slices.ContainsFunc(words, takesBraces) {
		return nil
	}
	return hint.Errorf("the job reads its block on stdin, which many programs call - or /dev/stdin; "+
		`for literal braces, write \{} in a shell command`, "{} is not a placeholder with --pipe")
}

func (s *Source) blockOptions() blocks.Options {
	o := s.options
	timeout := defaultBlockTimeout
	if o.MaxItems > 0 { // Whoever counts the records may rely on their number.
		timeout = 0
	}
	return blocks.Options{
		Record: blocks.Format{
			Null: o.Null, Lines: o.Pipe.RecordLines, Start: o.Pipe.RecordStart, Separator: s.separator.character,
		},
		Size: cmp.Or(o.Pipe.BlockSize, defaultBlockSize), Count: o.MaxItems, Header: o.Header,
		Timeout: *cmp.Or(o.Pipe.BlockTimeout, &timeout),
	}
}

// BlockJobs is Jobs and Preview for --pipe. A file that it opens stays open until taskq exits.
func (s *Source) BlockJobs(stdin *os.File) (jobs, preview iter.Seq2[job.Job, error], cuts *blocks.Cuts, err error) {
	file := stdin
	if !s.ReadsStdin() {
		file, err = s.lists[0].openFile()
	}
	if err != nil {
		return nil, nil, nil, err
	}
	options := s.blockOptions()
	if again := blocks.Preview(file, options); again != nil {
		preview = s.jobsOfBlocks(again)
	}
	if options.Count == 0 || options.Timeout > 0 { // Otherwise each block must have its number of records.
		shape := fmt.Sprint(options.Record, options.Size, options.Count, options.Header)
		first := s.command.job(s.base, item{number: 1})
		options.Cuts = &blocks.Cuts{Key: first.Digest(shape, job.Logged).String()}
	}
	return s.jobsOfBlocks(blocks.Cut(file, options)), preview, options.Cuts, nil
}

func (s *Source) jobsOfBlocks(all iter.Seq2[*blocks.Block, error]) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		var it item
		name, seeksTitle := s.lists[0].name(), s.options.Header && s.separator.character != 0
		for block, err := range all {
			if err != nil {
				format := "%s: %w"
				if hint.Of(err) == "" {
					format = "reading " + format
				}
				yield(job.Job{}, fmt.Errorf(format, name, err))
				return
			}
			if seeksTitle {
				has, known := block.HasTitle(s.separator.character)
				if has {
					yield(job.Job{}, hint.Errorf(ifTitle, "%s: the header has one cell, and the next row more", name))
					return
				}
				seeksTitle = !known
			}
			it.number++
			j := s.command.job(s.base, it)
			j.Label, j.Stdin = fmt.Sprint("block ", it.number), block
			if !yield(j, nil) {
				return
			}
		}
	}
}
