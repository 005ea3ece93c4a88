package each

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/records"
)

// item is the input of one job: a single value, a row, a combination or a batch.
type item struct {
	values []string
	line   int
	// number is the job's, from 1.
	number uint64
}

// itemReader returns the next item, and after the last one io.EOF with the number of the input's last line.
type itemReader func() (item, error)

func noItems() (item, error) { return item{}, io.EOF }

// input is stdin or a file of items.
type input struct {
	io.ReadCloser
	name string
}

// errorf returns an error about a line of the input.
func (in input) errorf(line int, advice, format string, args ...any) error {
	return hint.Errorf(advice, "%s:%d: "+format, append([]any{in.name, line}, args...)...)
}

// rows reads the items of an input, as cells if it is a table.
func (s *Source) rows(in input) itemReader {
	if s.separator.character != 0 {
		return s.newTable(in).next
	}
	return s.lines(in)
}

// lines reads a text however it was saved, or with -0 NUL-ended items byte for byte.
func (s *Source) lines(in input) itemReader {
	const addNull = "if the items end in NUL, as from find -print0, add -0"
	null, warned := s.options.Null, false
	reader := records.NewReader(in, 0)
	if !null {
		reader = textLines(in)
	}
	return func() (item, error) {
		for {
			record, err := reader.Next()
			it := item{line: reader.Number}
			switch {
			case errors.Is(err, io.EOF):
				return it, err
			case errors.Is(err, records.ErrTooLong) && null:
				return it, hint.Errorf("-0 expects a NUL after each item, as from find -print0",
					"%s: item %d is longer than the limit of 1 MiB", in.name, it.line)
			case errors.Is(err, records.ErrTooLong):
				return it, in.errorf(it.line, addNull, "%w", err)
			case err != nil:
				return it, fmt.Errorf("reading %s: %w", in.name, err)
			case !null && bytes.IndexByte(record, 0) >= 0:
				return it, in.errorf(it.line, addNull+"; convert UTF-16 text with iconv",
					"this line holds a NUL byte, and -0 was not given")
			}
			value := strings.TrimSuffix(string(record), "\x00")
			if !null { // Files that were joined with cat each bring their byte order mark.
				value = strings.TrimRight(strings.TrimPrefix(value, "\uFEFF"), "\r\n")
				if strings.Contains(value, "\r") {
					return it,
						in.errorf(it.line, `if it ends a line, pipe the list through tr '\r' '\n'; if not, use -0`,
							"this item holds a carriage return")
				}
				warned = warned || s.warn(s.blankAtEnd(in, it.line, value))
			}
			it.values = s.separator.split(value)
			if value != "" && (!s.isTable() || hasContent(it.values)) {
				return it, nil
			}
		}
	}
}

// blankAtEnd reports what an editor does not show, and is seldom meant as part of an item.
func (s *Source) blankAtEnd(in input, line int, value string) error {
	if s.isTable() || !strings.HasSuffix(value, " ") && !strings.HasSuffix(value, "\t") {
		return nil
	}
	return in.errorf(line, `if that is a slip, pipe the list through sed 's/[[:space:]]*$//'`,
		"this item ends in a blank, which is kept")
}

// textLines reads the lines of a text. If the first ends in a bare carriage return, they all may.
func textLines(r io.Reader) *records.Reader {
	text := bufio.NewReaderSize(records.Text(r), 64<<10)
	for n := 1; ; n++ {
		switch start, err := text.Peek(n); {
		case err != nil || start[n-1] == '\n':
			return records.NewReader(text, '\n')
		case n > 1 && start[n-2] == '\r' && start[n-1] != '\r':
			return records.NewReader(returnsAsLineFeeds{text}, '\n')
		}
	}
}

type returnsAsLineFeeds struct{ io.Reader }

func (r returnsAsLineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}

// mostArgumentBytes bounds a batch. The smallest limit of a supported system
// is 128 KiB, which the environment shares. A fixed bound gives the same
// batches everywhere, which --resume and --remote rely on.
const mostArgumentBytes = 96 << 10

// batches joins up to most items for -n, as far as they fit into the arguments of a process.
func batches(next itemReader, most int, c *command) itemReader {
	fixed := c.size(nil)
	mayCut := c.columnsUsed() == 0 // Items that {1} and {2} name must stay together.
	var ahead item                 // was read, and is in no batch yet
	var err error
	return func() (batch item, _ error) {
		for size := fixed; len(batch.values) < most && err == nil; ahead = (item{}) {
			if ahead.values == nil {
				ahead, err = next()
			}
			size += c.size(ahead.values) - fixed
			if err != nil || mayCut && size > mostArgumentBytes && batch.values != nil {
				break
			}
			batch.values, batch.line = append(batch.values, ahead.values...), cmp.Or(batch.line, ahead.line)
		}
		if batch.values == nil {
			return batch, err
		}
		return batch, nil
	}
}
