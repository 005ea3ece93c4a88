package each

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
)

// item is one unit of input: a single value, a row, or a combination.
type item struct {
	values []string
	line   int
}

// input is stdin or a file of items.
type input struct {
	io.Reader
	name string
}

// itemReader returns the next item of an input, and after the last one io.EOF
// with the number of the input's last line.
type itemReader func() (item, error)

// all yields the items, up to and including the first error.
func (next itemReader) all(yield func(item, error) bool) {
	for {
		it, err := next()
		if errors.Is(err, io.EOF) || !yield(it, err) || err != nil {
			return
		}
	}
}

// read returns the items of one input, and the command, whose columns a header may have named.
func (s *Source) read(in input) (*command, iter.Seq2[item, error], error) {
	if s.isTable() {
		return s.readSheet(in)
	}
	return s.command, s.lines(in).all, nil
}

// lines reads a text however it was saved, or with -0 NUL-ended items byte for byte.
func (s *Source) lines(in input) itemReader {
	null, end := s.options.Null, "\x00"
	if !null {
		in.Reader, end = records.Text(in.Reader), "\n"
	}
	reader := records.NewReader(in, end[0])
	looksForSlips := !null
	return func() (item, error) {
		for {
			record, err := reader.Next()
			if err != nil {
				return item{line: reader.Number}, explainReadError(err, in.name, reader.Number, null)
			}
			value := strings.TrimSuffix(string(record), end)
			if !null {
				// Files that were joined with cat each bring their byte order mark.
				value = strings.TrimRight(strings.TrimPrefix(value, "\uFEFF"), "\r")
			}
			if strings.Contains(value, "\x00") {
				return item{}, hint.Errorf(addNull+"; convert UTF-16 text with iconv", "%s:%d: this line holds a NUL byte, and -0 was not given", in.name, reader.Number)
			}
			if value == "" {
				continue
			}
			if looksForSlips {
				slip := s.unseenCharacter(value, in.name, reader.Number)
				s.warn(slip)
				looksForSlips = slip == nil
			}
			return item{[]string{value}, reader.Number}, nil
		}
	}
}

const addNull = "if the items end in NUL, as from find -print0, add -0"

func explainReadError(err error, name string, number int, null bool) error {
	switch {
	case errors.Is(err, io.EOF):
		return err
	case errors.Is(err, records.ErrTooLong) && null:
		return hint.Errorf("-0 expects a NUL after each item, as from find -print0", "%s: item %d is longer than the limit of 1 MiB", name, number)
	case errors.Is(err, records.ErrTooLong):
		return hint.Errorf(addNull, "%s:%d: %w", name, number, err)
	}
	return fmt.Errorf("reading %s: %w", name, err)
}

// unseenCharacter reports what an editor does not show, and is seldom meant as part of an item.
func (s *Source) unseenCharacter(value, name string, line int) error {
	switch last := value[len(value)-1]; {
	case strings.Contains(value, "\r"):
		return hint.Errorf(`if it ends a line, pipe the list through tr '\r' '\n'`, "%s:%d: this item holds a carriage return", name, line)
	case (last == ' ' || last == '\t') && !s.isTable():
		return hint.Errorf(`if that is a slip, pipe the list through sed 's/[[:space:]]*$//'`, "%s:%d: this item ends in a blank, which is kept", name, line)
	}
	return nil
}
