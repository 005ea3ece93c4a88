package each

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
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
		return hint.Errorf("drop --colsep, or add --csv if quoted cells may hold line ends", "--pipe does not split lines into columns")
	case o.MaxItems > 0 && o.Pipe.BlockSize > 0:
		return hint.Errorf("keep one", "-n and --block both set the size of a block")
	case o.Replace != "":
		return hint.Errorf("drop -I: the job reads its block on stdin", "with --pipe there is no item for %q to stand for", o.Replace)
	case len(o.Inputs)+len(o.Outputs) > 0:
		return hint.Errorf("to skip the blocks that are done, use --log FILE --resume", "--pipe takes no --inputs or --outputs")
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
	return hint.Errorf("the job reads its block on stdin, which many programs call - or /dev/stdin", "{} is not a placeholder with --pipe, and stays as it is")
}

func (s *Source) blockOptions() blocks.Options {
	o := s.options
	timeout := defaultBlockTimeout
	if o.MaxItems > 0 { // Whoever counts the records may rely on their number.
		timeout = 0
	}
	return blocks.Options{
		Record: blocks.Format{Null: o.Null, Lines: o.Pipe.RecordLines, Start: o.Pipe.RecordStart, Separator: s.separator.character},
		Size:   cmp.Or(o.Pipe.BlockSize, defaultBlockSize), Count: o.MaxItems, Header: o.Header,
		Timeout: *cmp.Or(o.Pipe.BlockTimeout, &timeout),
	}
}

// BlockJobs is Jobs and Preview for --pipe. A file that it opens stays open until taskq exits.
func (s *Source) BlockJobs(stdin *os.File) (jobs, preview iter.Seq2[job.Job, error], err error) {
	file := stdin
	if !s.ReadsStdin() {
		file, err = s.lists[0].openFile()
	}
	if err != nil {
		return nil, nil, err
	}
	options := s.blockOptions()
	if again := blocks.Preview(file, options); again != nil {
		preview = s.jobsOfBlocks(again)
	}
	all := blocks.Cut(file, options)
	if options.Header && options.Record.Separator != 0 {
		all = s.warningOfTitle(all, options.Record)
	}
	return s.jobsOfBlocks(all), preview, nil
}

// warningOfTitle passes on the blocks of a table. It warns if the header has one cell, and the row after it more.
func (s *Source) warningOfTitle(all iter.Seq2[*blocks.Block, error], format blocks.Format) iter.Seq2[*blocks.Block, error] {
	return func(yield func(*blocks.Block, error) bool) {
		var widths []int
		for block, err := range all {
			if err == nil && len(widths) < 2 {
				widths = block.Widths(format, 2)
				if len(widths) == 2 && widths[0] == 1 && widths[1] > 1 {
					s.warn(hint.Errorf(ifTitle, "%s: the first row has only one cell, and is taken for the header", s.lists[0].name()))
				}
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

func (s *Source) jobsOfBlocks(all iter.Seq2[*blocks.Block, error]) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		sequence := 0
		for block, err := range all {
			if err != nil {
				yield(job.Job{}, explainBlockError(err, s.lists[0].name()))
				return
			}
			sequence++
			j := s.base
			j.Label, j.Stdin = "block "+strconv.Itoa(sequence), block
			j.Argv, j.Cmd = s.command.render(nil, sequence)
			if !yield(j, nil) {
				return
			}
		}
	}
}

func explainBlockError(err error, name string) error {
	_, tooLong := errors.AsType[*blocks.TooLongError](err)
	switch {
	case tooLong:
		return hint.Errorf("if the records are not lines, say so, as with -0; if they are that long, set --block to half their length or more", "%s: %w", name, err)
	case errors.Is(err, blocks.ErrUTF16):
		return hint.Errorf("pipe it through iconv -f UTF-16 -t UTF-8", "%s: %w", name, err)
	case errors.Is(err, blocks.ErrCarriageReturn):
		return hint.Errorf(`convert them with tr '\r' '\n'`, "%s: %w", name, err)
	}
	return fmt.Errorf("reading %s: %w", name, err)
}
