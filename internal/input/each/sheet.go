package each

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/text/hint"
)

// sheetReader gives the rows of a table their meaning: a title, a header or items.
type sheetReader struct {
	input
	next itemReader
	// table is nil where a pattern separates the cells.
	table   *table
	source  *Source
	command *command
	header  []string
	// heading holds the header and the titles above it, which come again where sheets were joined.
	heading [][]string
	// first is the first row, be it the header or not, and count the number read so far.
	first  item
	count  int
	warned bool
}

func (s *Source) newSheetReader(in input) *sheetReader {
	sh := &sheetReader{input: in, source: s, command: s.command}
	if s.separator.character != 0 {
		sh.table = s.newTable(in)
		sh.next = sh.table.next
	} else {
		sh.next = s.lines(in)
	}
	return sh
}

// readSheet reads the header, if there is one, and returns the rows after it.
func (s *Source) readSheet(in input) (*command, itemReader, error) {
	sh := s.newSheetReader(in)
	if !s.options.Header {
		return sh.command, sh.nextItem, nil
	}
	if err := sh.readHeader(); err != nil {
		return nil, nil, err
	}
	return sh.command, sh.nextItem, s.strayBraces(sh.command, sh.header)
}

func (s *Source) fitsAsHeader(cells []string) bool {
	_, err := s.compile(withoutBlankEnd(cells))
	return err == nil
}

// readHeader takes the first row that has the command's columns. Those above it
// are titles if the command names a column, and they have fewer cells.
func (sh *sheetReader) readHeader() error {
	const mostTitleRows = 10
	var mismatch error
	widestTitle := 0
	for range mostTitleRows + 1 {
		row, err := sh.next()
		if err != nil {
			return cmp.Or(mismatch, err)
		}
		cells := withoutBlankEnd(row.values)
		if sh.heading = append(sh.heading, cells); mismatch == nil {
			sh.first = row
		}
		command, err := sh.source.compile(cells)
		switch {
		case err != nil:
			mismatch = cmp.Or(mismatch, fmt.Errorf("%s:%d: %w", sh.name, row.line, err))
			widestTitle = max(widestTitle, countFilled(cells))
		case mismatch != nil && (!sh.command.namesColumns() || widestTitle >= countFilled(cells)):
			return sh.titleAbove(row)
		default:
			sh.command, sh.header, sh.count = command, cells, 1
			return nil
		}
	}
	return mismatch
}

// nextRow passes over a heading that comes again.
func (sh *sheetReader) nextRow() (item, error) {
	for {
		row, err := sh.next()
		if err != nil || sh.header == nil {
			return row, err
		}
		cells := withoutBlankEnd(row.values)
		isSame := func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }
		isRepeat := slices.ContainsFunc(sh.heading, func(h []string) bool { return slices.EqualFunc(h, cells, isSame) })
		isData := func(cell string) bool {
			return !slices.ContainsFunc(sh.header, func(name string) bool { return isSame(name, cell) })
		}
		switch {
		case isRepeat && len(sh.header) == 1:
			return row, sh.errorf(row.line, "if it is a header, delete it; if not, rename the column",
				"this row is the same as the header")
		case isRepeat:
		case len(cells) == len(sh.header) && cells[0] != cells[len(cells)-1] && !slices.ContainsFunc(cells, isData):
			return row, sh.errorf(row.line, "give each sheet to its own taskq each",
				"the header comes again, with its columns in another order")
		default:
			return row, nil
		}
	}
}

func (sh *sheetReader) nextItem() (item, error) {
	row, err := sh.nextRow()
	if err != nil {
		return row, err
	}
	if sh.count++; sh.count == 1 {
		sh.first = row
	}
	if row, err = sh.fit(row); err != nil || sh.warned {
		return row, err
	}
	doubt := sh.doubtAbout(row)
	if doubt == nil || sh.table == nil { // --colsep alone asks for every line as it is.
		sh.warned = sh.source.warn(doubt)
		return row, nil
	}
	return row, hint.Errorf(hint.Of(doubt)+"; to take every line as it is, with any quotes as text, use only "+
		colsepFlag(sh.table.csv.Comma), "%w", doubt)
}

func (sh *sheetReader) titleAbove(header item) error {
	const advice = "delete the lines above the header, or pipe the sheet through tail -n +"
	return sh.errorf(sh.first.line, advice+strconv.Itoa(header.line),
		"this row looks like a title, and line %d like the header", header.line)
}

func withoutBlankEnd(cells []string) []string {
	for isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func countFilled(cells []string) int { return len(slices.DeleteFunc(slices.Clone(cells), isBlank)) }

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

// doubtAbout reports a row that may not be meant as an item.
func (sh *sheetReader) doubtAbout(row item) error {
	name, first := row.values[0], sh.first.values
	switch {
	case sh.count > 2 && isTotal(row.values):
		return sh.errorf(row.line, "if it sums up the others, delete it", "the row %q looks like a sum", name)
	case sh.header != nil:
		if sh.count == 2 && isBlank(name) && !isBlank(sh.header[0]) && !looksLikeData(row.values) {
			return sh.errorf(row.line, "if it gives units or more of the header, delete it",
				"this row has no %q, and looks like units", sh.header[0])
		}
	case sh.count == 1 && isSpacedOut(row.values) && !strings.ContainsAny(name, otherSeparators):
		return sh.errorf(row.line, "to drop them, split with --colsep alone",
			"there are spaces after the separators")
	case sh.count == 2 && sh.command.columnsUsed() > 0 &&
		len(withoutBlankEnd(first)) == 1 && len(withoutBlankEnd(row.values)) > 1:
		// A spreadsheet pads a title's row with empty cells. A title has spaces, which names seldom do.
		if len(first) == 1 || strings.Contains(first[0], " ") && !strings.Contains(name, " ") {
			return sh.errorf(sh.first.line, ifTitle, "this row has only one cell")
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
