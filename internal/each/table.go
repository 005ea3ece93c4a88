package each

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/records"
)

const quotingHint = `put a cell that holds a quote, the separator or a line break in "…", and double each " inside`

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// openTable reads the header, if there is one, and returns the rows after it.
func (s *Source) openTable(stdin io.Reader) (*command, iter.Seq2[item, error], error) {
	t := newTable(stdin, s.options.TSV)
	command := s.command
	var header []string
	if s.options.Header {
		row, err := t.next()
		if errors.Is(err, io.EOF) {
			return command, func(func(item, error) bool) {}, nil
		}
		if err != nil {
			return nil, nil, err
		}
		header = withoutBlankEnd(row.values)
		// A header typed as "a, b" shows that the space after a comma is not data.
		t.csv.TrimLeadingSpace = s.options.CSV && len(header) > 1 &&
			!slices.ContainsFunc(header[1:], func(name string) bool { return !strings.HasPrefix(name, " ") })
		if command, err = s.compile(header); err != nil {
			return nil, nil, fmt.Errorf("stdin:%d: %w", row.line, err)
		}
	}
	return command, func(yield func(item, error) bool) {
		for {
			row, err := t.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				row, err = fit(row, header, command.columnsUsed())
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}, nil
}

func withoutBlankEnd(cells []string) []string {
	for isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// fit checks that a row has the cells it should, and drops empty ones beyond the header.
func fit(row item, header []string, used int) (item, error) {
	switch filled := len(withoutBlankEnd(row.values)); {
	case len(row.values) < used:
		return row, hint.Errorf("give every row all its cells, even empty ones", "stdin:%d: column %d is missing: the row ends after column %d",
			row.line, used, len(row.values))
	case header == nil:
	case filled > len(header):
		return row, hint.Errorf("the first row must name every column; "+quotingHint,
			"stdin:%d: this row has %d cells, but the header has %d", row.line, filled, len(header))
	case len(row.values) > len(header):
		row.values = row.values[:len(header)]
	}
	return row, nil
}

// table reads CSV or TSV. It hands the csv package one line at a time, which
// lets it look at each first and bound a row whose quote never closes.
type table struct {
	csv   *csv.Reader
	lines *records.Reader
	// unread is the rest of the current line.
	unread []byte
	// rowSize counts the bytes of the current row, which began on rowLine.
	rowSize, rowLine int
	started          bool
}

func newTable(stdin io.Reader, tabs bool) *table {
	t := &table{lines: records.NewReader(records.Text(stdin), '\n')}
	t.csv = csv.NewReader(t)
	t.csv.FieldsPerRecord = -1
	if tabs {
		t.csv.Comma = '\t'
	}
	return t
}

// next returns the next row that has something in it.
func (t *table) next() (item, error) {
	for {
		t.rowSize = 0
		cells, err := t.csv.Read()
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			err = hint.Errorf(quotingHint, "stdin:%d: %w", syntax.StartLine, syntax.Err)
		}
		if err != nil {
			return item{}, err
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) }) {
			return item{cells, t.rowLine}, nil
		}
	}
}

// Read is for the csv package.
func (t *table) Read(p []byte) (int, error) {
	if len(t.unread) == 0 {
		line, err := t.lines.Next()
		switch {
		case errors.Is(err, io.EOF):
			return 0, io.EOF
		case errors.Is(err, records.ErrTooLong):
			return 0, hint.Errorf("pass so large a value in a file", "stdin:%d: %w", t.lines.Number, err)
		case err != nil:
			return 0, fmt.Errorf("reading stdin: %w", err)
		}
		if t.unread, err = t.inspect(line); err != nil {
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
		return nil, hint.Errorf("look for a quote that is not closed", "stdin:%d: this row is longer than the limit of 1 MiB", t.rowLine)
	case strings.Contains(text, "\x00"):
		return nil, hint.Errorf("save the sheet as CSV in UTF-8", "stdin:%d: this line holds a NUL byte", t.lines.Number)
	case t.started || isBlank(text):
		return line, nil
	case strings.EqualFold(text, "sep="+separator):
		t.rowSize = 0
		return []byte("\n"), nil
	}
	t.started = true
	return line, checkFirstRow(text, t.csv.Comma, t.lines.Number)
}

// checkFirstRow names the separator of a table that has another one than expected.
func checkFirstRow(text string, separator rune, line int) error {
	counts, quoted := map[rune]int{}, false
	for _, r := range text {
		if quoted = quoted != (r == '"'); !quoted {
			counts[r]++
		}
	}
	if counts['\r'] > 0 {
		return hint.Errorf(`convert them with tr '\r' '\n'`, "stdin:%d: the lines end in a bare carriage return", line)
	}
	const saveAgain = "save the sheet with commas or tabs; if this is the text of a cell, put it in quotes"
	for _, other := range [...]struct {
		separator  rune
		name, hint string
	}{
		{'\t', "tabs", "use --tsv"},
		{';', `semicolons (";")`, saveAgain},
		{',', "commas", "use --csv; if this is the text of a cell, put it in quotes"},
		{'|', `bars ("|")`, saveAgain},
	} {
		if n := counts[other.separator]; n > counts[separator] && (counts[separator] == 0 || separator == ',' && other.separator != '|') {
			return hint.Errorf(other.hint, "stdin:%d: the columns are separated by %s", line, other.name)
		}
	}
	return nil
}
