package each

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// sheetReader gives the rows of a table their meaning: a header, items, or a title that should not be there.
type sheetReader struct {
	input
	next    itemReader
	source  *Source
	command *command
	header  []string
	// first is the first row, be it the header or not, and count the number read so far.
	first  item
	count  int
	warned bool
}

// readSheet reads the header, if there is one, and returns the rows after it.
func (s *Source) readSheet(in input, rows itemReader) (*command, itemReader, error) {
	sh := &sheetReader{input: in, next: rows, source: s, command: s.command}
	if !s.options.Header {
		return sh.command, sh.nextItem, nil
	}
	row, err := rows()
	if err != nil {
		return nil, nil, err
	}
	sh.first, sh.count, sh.header = row, 1, withoutBlankEnd(row.values)
	sh.command, err = s.compile(sh.header)
	if err != nil {
		return nil, nil, sh.blameTitle(fmt.Errorf("%s:%d: %w", sh.name, row.line, err))
	}
	s.warn(s.strayBraces(sh.command, sh.header))
	return sh.command, sh.nextItem, nil
}

func (sh *sheetReader) nextItem() (item, error) {
	row, err := sh.next()
	if err != nil {
		return row, err
	}
	if sh.count++; sh.count == 1 {
		sh.first = row
	}
	row, err = sh.fit(row)
	sh.warned = sh.warned || err == nil && sh.source.warn(sh.doubtAbout(row))
	return row, err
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
			if err := sh.source.checkFirstRow(sh.input, row.line, row.values[0]); err != nil {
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
	const advice = "the header must be the first row: delete the lines above it, or pipe the sheet through tail -n +"
	return sh.errorf(sh.first.line, advice+strconv.Itoa(header.line),
		"this row looks like a title, and line %d like the header", header.line)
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
		return row, sh.errorf(row.line, advice,
			"column %d is missing: the row ends after column %d", used, len(row.values))
	case sh.header == nil:
	case filled > 1 && len(sh.header) == 1 && sh.count == 2:
		return row, sh.titleAbove(row)
	case filled > len(sh.header):
		return row, sh.errorf(row.line, "the first row must name every column; "+quotingHint,
			"this row has %d cells, but the header has %d", filled, len(sh.header))
	case len(row.values) > len(sh.header):
		row.values = row.values[:len(sh.header)]
	}
	return row, nil
}

// doubtAbout reports a row that is taken as an item, but may not be meant as one.
func (sh *sheetReader) doubtAbout(row item) error {
	name, first := row.values[0], sh.first.values
	switch {
	case sh.count > 2 && isTotal(row.values):
		return sh.errorf(row.line, "if it sums up the others, delete it", "the row %q is taken for an item", name)
	case sh.header != nil:
		if sh.count == 2 && isBlank(name) && !isBlank(sh.header[0]) && !looksLikeData(row.values) {
			return sh.errorf(row.line, "if it gives units or more of the header, delete it",
				"this row has no %q, and is taken for an item", sh.header[0])
		}
	case sh.count == 1 && isSpacedOut(row.values) && !strings.ContainsAny(name, otherSeparators):
		return sh.errorf(row.line, "to drop them, split with --colsep alone",
			"the spaces after the separators are kept")
	case sh.count == 2 && sh.command.columnsUsed() > 0 &&
		len(withoutBlankEnd(first)) == 1 && len(withoutBlankEnd(row.values)) > 1:
		// A spreadsheet pads a title's row with empty cells. A title has spaces, which names seldom do.
		if len(first) == 1 || strings.Contains(first[0], " ") && !strings.Contains(name, " ") {
			return sh.errorf(sh.first.line, ifTitle, "this row has only one cell, and is taken for an item")
		}
	}
	return nil
}

// looksLikeData tells a number, a file or an address from a unit or a heading.
func looksLikeData(cells []string) bool {
	return strings.ContainsAny(strings.Join(cells, ""), "0123456789.@")
}

// isTotal reports whether a row is named like a sum, and has no letter in its other cells.
func isTotal(cells []string) bool {
	name := strings.ToLower(strings.Trim(cells[0], " :"))
	return slices.Contains([]string{"total", "totals", "grand total", "subtotal"}, name) &&
		!strings.ContainsFunc(strings.Join(cells[1:], ""), unicode.IsLetter)
}
