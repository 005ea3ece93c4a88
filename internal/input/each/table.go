package each

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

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
	// started is set once the first row has been checked, and settled once the separator cannot change.
	started, settled bool
	awaitsHeader     bool
}

func (s *Source) newTable(in input) *table {
	t := &table{lines: textLines(in), input: in, source: s}
	t.csv, t.awaitsHeader = csv.NewReader(t), s.options.Header
	t.settled = s.options.TSV || s.options.ColumnSeparator != ""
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
		if t.lines.Number > t.rowLine && t.holdsRows(cells) {
			return item{}, t.strayQuotes()
		}
		if !hasContent(cells) {
			continue
		}
		if t.awaitsHeader && t.source.fitsAsHeader(cells) {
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
	return t.errorf(t.rowLine, "if the quotes are text, use "+colsepFlag(t.csv.Comma)+" alone; "+
		"if they enclose one cell, save the sheet with a separator that the cell lacks",
		"a quote makes one row of lines %d to %d", t.rowLine, t.lines.Number)
}

func colsepFlag(separator rune) string {
	return "--colsep " + shell.Quote(strings.ReplaceAll(string(separator), "\t", `\t`))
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
	if t.rowSize == 0 { // Sheets that were joined with cat each bring their byte order mark.
		line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	}
	text := strings.TrimRight(string(line), "\r\n")
	if t.rowSize == 0 {
		if t.takesSeparatorFrom(text) {
			return []byte("\n"), nil
		}
		if t.awaitsHeader && !t.settled {
			t.csv.Comma = t.source.separatorOfHeader(text)
		}
		t.rowLine = t.lines.Number
		// Where no cell opens with a quote, as in 5" disk, a quote is just text.
		t.csv.LazyQuotes = !slices.ContainsFunc(strings.Split(text, string(t.csv.Comma)), func(cell string) bool {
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
	case !utf8.ValidString(text):
		return nil,
			t.errorf(t.lines.Number, "save the sheet as CSV in UTF-8, or convert it: iconv -f WINDOWS-1252 -t UTF-8",
				"this line is not UTF-8 text")
	case t.started || isBlank(text) || t.awaitsHeader && !t.settled:
		return line, nil
	}
	t.started = true
	if t.source.options.Header && !t.awaitsHeader { // The header has shown the separator.
		return line, nil
	}
	return line, t.source.checkFirstRow(t.input, t.lines.Number, text, t.csv.Comma)
}

// takesSeparatorFrom reports whether text is the line that names the separator for Excel, such as sep=;
func (t *table) takesSeparatorFrom(text string) bool {
	if len(text) != len("sep=;") || !strings.EqualFold(text[:4], "sep=") {
		return false
	}
	named := rune(text[4])
	if !t.settled && !t.started && strings.ContainsRune(usualSeparators, named) {
		t.csv.Comma, t.settled = named, true
	}
	return named == t.csv.Comma
}
