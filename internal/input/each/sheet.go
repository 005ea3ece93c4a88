package each

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/text/hint"
)

// sheetReader gives the rows of a table their meaning: a header, items, or a title that should not be there.
type sheetReader struct {
	next    itemReader
	name    string
	source  *Source
	command *command
	header  []string
	// first is the first row, be it the header or not, and count the number read so far.
	first  item
	count  int
	warned bool
}

// readSheet reads the header, if there is one, and returns the rows after it.
func (s *Source) readSheet(in input) (*command, iter.Seq2[item, error], error) {
	sh := &sheetReader{next: s.rows(in), name: in.name, source: s, command: s.command}
	if s.options.Header {
		err := sh.readHeader()
		if errors.Is(err, io.EOF) {
			return sh.command, func(func(item, error) bool) {}, nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return sh.command, itemReader(sh.nextItem).all, nil
}

func (sh *sheetReader) nextItem() (item, error) {
	row, err := sh.nextRow()
	if err == nil {
		row, err = sh.fit(row)
	}
	if err == nil && !sh.warned {
		doubt := sh.doubtAbout(row)
		sh.source.warn(doubt)
		sh.warned = doubt != nil
	}
	return row, err
}

func (sh *sheetReader) nextRow() (item, error) {
	row, err := sh.next()
	sh.count++
	if sh.count == 1 {
		sh.first = row
	}
	return row, err
}

func (sh *sheetReader) readHeader() error {
	row, err := sh.nextRow()
	if err != nil {
		return err
	}
	sh.header = withoutBlankEnd(row.values)
	sh.command, err = sh.source.compile(sh.header)
	if err != nil {
		return sh.blameTitle(fmt.Errorf("%s:%d: %w", sh.name, row.line, err))
	}
	sh.source.warn(sh.source.strayBraces(sh.command, sh.header))
	return nil
}

// blameTitle looks a little further for a row that has the columns which the
// first one lacks. If there is none, it returns mismatch.
func (sh *sheetReader) blameTitle(mismatch error) error {
	const mostTitleRows = 10
	for range mostTitleRows {
		row, err := sh.next()
		if err != nil {
			break
		}
		if len(sh.header) == 1 && len(row.values) == 1 { // The title may have hidden another separator.
			if err := sh.source.checkFirstRow(row.values[0], sh.name, row.line); err != nil {
				return err
			}
		}
		if _, err := sh.source.compile(withoutBlankEnd(row.values)); err == nil {
			return sh.titleAbove(row)
		}
	}
	return mismatch
}

func (sh *sheetReader) titleAbove(header item) error {
	return hint.Errorf(fmt.Sprintf("the header must be the first row: delete the lines above it, or pipe the sheet through tail -n +%d", header.line),
		"%s:%d: this row looks like a title, and line %d like the header", sh.name, sh.first.line, header.line)
}

func withoutBlankEnd(cells []string) []string {
	for isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

const ifTitle = "if the first row is a title, delete it"

// fit checks that a row has the cells it should, and drops empty ones beyond the header.
func (sh *sheetReader) fit(row item) (item, error) {
	used, filled := sh.command.columnsUsed(), len(withoutBlankEnd(row.values))
	switch {
	case len(row.values) < used:
		advice := "give every row all its cells, even empty ones"
		if sh.count == 1 {
			advice = ifTitle + "; " + advice
		}
		return row, hint.Errorf(advice, "%s:%d: column %d is missing: the row ends after column %d", sh.name, row.line, used, len(row.values))
	case sh.header == nil:
	case filled > 1 && len(sh.header) == 1 && sh.count == 2:
		return row, sh.titleAbove(row)
	case filled > len(sh.header):
		return row, hint.Errorf("the first row must name every column; "+quotingHint,
			"%s:%d: this row has %d cells, but the header has %d", sh.name, row.line, filled, len(sh.header))
	case len(row.values) > len(sh.header):
		row.values = row.values[:len(sh.header)]
	}
	return row, nil
}

// doubtAbout reports a row that is taken as an item, but may not be meant as one.
func (sh *sheetReader) doubtAbout(row item) error {
	name, first := row.values[0], sh.first.values
	switch {
	case sh.count > 2 && isTotal(name) && isFigures(row.values[1:]):
		return hint.Errorf("if it sums up the others, delete it", "%s:%d: the row %q is taken for an item", sh.name, row.line, name)
	case sh.header != nil:
		if sh.count == 2 && isBlank(name) && !isBlank(sh.header[0]) && !slices.ContainsFunc(row.values, looksLikeData) {
			return hint.Errorf("if it gives units or more of the header, delete it", "%s:%d: this row has no %q, and is taken for an item", sh.name, row.line, sh.header[0])
		}
	case sh.count == 1 && isSpacedOut(row.values) && !strings.ContainsAny(name, otherSeparators):
		return hint.Errorf("to drop them, split with --colsep alone", "%s:%d: the spaces after the separators are kept", sh.name, row.line)
	case sh.count == 2 && sh.command.columnsUsed() > 0 && len(withoutBlankEnd(first)) == 1 && len(withoutBlankEnd(row.values)) > 1:
		// A spreadsheet fills a title's row with empty cells. It then stands out by being words among names.
		if len(first) == 1 || strings.Contains(first[0], " ") && !strings.Contains(name, " ") {
			return hint.Errorf(ifTitle, "%s:%d: this row has only one cell, and is taken for an item", sh.name, sh.first.line)
		}
	}
	return nil
}

// looksLikeData tells a number, a file or an address from a unit or a heading.
func looksLikeData(cell string) bool { return strings.ContainsAny(cell, "0123456789.@") }

// isFigures reports whether cells could be sums: none has a letter.
func isFigures(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })
}

func isTotal(cell string) bool {
	switch strings.ToLower(strings.Trim(cell, " :")) {
	case "total", "totals", "grand total", "subtotal":
		return true
	}
	return false
}
