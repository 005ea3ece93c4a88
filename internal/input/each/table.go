package each

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/text/records"
	"github.com/taskq/taskq/internal/text/shell"
)

const quotingHint = `put a cell that holds a quote, the separator or a line break in "…", and double each " inside`

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// table reads CSV or TSV. It hands the csv package one line at a time, which
// lets it look at each first and bound a row whose quote never closes.
type table struct {
	input
	csv    *csv.Reader
	lines  *records.Reader
	source *Source
	// unread is the rest of the current line.
	unread []byte
	// rowSize counts the bytes of the current row, which began on rowLine.
	rowSize, rowLine int
	// started is set once a row has shown that the separator is the right one.
	started                      bool
	awaitsHeader, warnedOfQuotes bool
}

func (s *Source) newTable(in input) *table {
	t := &table{lines: records.NewReader(records.Text(in), '\n'), input: in, source: s}
	t.csv, t.awaitsHeader = csv.NewReader(t), s.options.Header
	t.csv.FieldsPerRecord, t.csv.Comma = -1, s.separator.character
	return t
}

// next returns the next row that has something in it.
func (t *table) next() (item, error) {
	for {
		t.rowSize = 0
		cells, err := t.csv.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			err = t.errorf(syntax.StartLine, quotingHint, "%w", syntax.Err)
		}
		if err != nil {
			return item{line: t.lines.Number}, err
		}
		if t.lines.Number > t.rowLine && !t.warnedOfQuotes && t.holdsRows(cells) {
			t.warnedOfQuotes = t.source.warn(t.strayQuotes())
		}
		if !hasContent(cells) {
			continue
		}
		if t.awaitsHeader {
			// A header typed as "a, b" shows that the space after a comma is not data.
			t.awaitsHeader = false
			t.csv.TrimLeadingSpace = t.csv.Comma != '\t' && isSpacedOut(withoutBlankEnd(cells))
		}
		return item{values: cells, line: t.rowLine}, nil
	}
}

func hasContent(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) })
}

// isSpacedOut reports whether a space follows each separator.
func isSpacedOut(cells []string) bool {
	isTight := func(cell string) bool { return !strings.HasPrefix(cell, " ") }
	return len(cells) > 1 && !slices.ContainsFunc(cells[1:], isTight)
}

// holdsRows reports whether a cell may be whole rows that two stray quotes enclose.
// Text seldom has tabs. It often has commas, so there each line must be a full row.
func (t *table) holdsRows(cells []string) bool {
	separator := string(t.csv.Comma)
	i := slices.IndexFunc(cells, func(cell string) bool {
		return strings.Contains(cell, separator) && strings.Contains(cell, "\n")
	})
	if i < 0 || separator == "\t" {
		return i >= 0
	}
	for line := range strings.Lines(strings.Join(cells, separator)) {
		if !isBlank(line) && strings.Count(line, separator) != len(cells)-1 {
			return false
		}
	}
	return !strings.Contains(cells[i], separator+" ")
}

func (t *table) strayQuotes() error {
	instead := `--colsep '\t' in place of --tsv`
	if t.csv.Comma != '\t' {
		instead = "--colsep " + shell.Quote(string(t.csv.Comma)) + " without --csv"
	}
	return t.errorf(t.rowLine, "if the quotes are text, use "+instead,
		"a quote makes one row of lines %d to %d", t.rowLine, t.lines.Number)
}

// Read is for the csv package.
func (t *table) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		line, err := t.lines.Next()
		switch {
		case errors.Is(err, io.EOF):
			return 0, io.EOF
		case errors.Is(err, records.ErrTooLong):
			return 0, t.errorf(t.lines.Number, "pass so large a value in a file", "%w", err)
		case err != nil:
			return 0, fmt.Errorf("reading %s: %w", t.name, err)
		}
		t.unread, err = t.inspect(line)
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

// inspect returns what the csv package should see of a line.
func (t *table) inspect(line []byte) ([]byte, error) {
	text, separator := strings.TrimRight(string(line), "\r\n"), string(t.csv.Comma)
	if t.rowSize == 0 {
		t.rowLine = t.lines.Number
		// Where no cell opens with a quote, as in 5" disk, a quote is just text.
		t.csv.LazyQuotes = !slices.ContainsFunc(strings.Split(text, separator), func(cell string) bool {
			return strings.HasPrefix(strings.TrimLeft(cell, " "), `"`)
		})
	}
	size := t.rowSize + len(text)
	if size > 0 {
		t.rowSize += len(line)
	}
	switch {
	case size > records.Longest:
		return nil, t.errorf(t.rowLine, "look for a quote that is not closed",
			"this row is longer than the limit of 1 MiB")
	case strings.Contains(text, "\x00"):
		return nil, t.errorf(t.lines.Number, "save the sheet as CSV in UTF-8", "this line holds a NUL byte")
	case t.started || isBlank(text):
		return line, nil
	case strings.EqualFold(text, "sep="+separator):
		t.rowSize = 0
		return []byte("\n"), nil
	}
	t.started = true
	return line, t.source.checkFirstRow(t.input, t.lines.Number, text)
}
