package each

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

// mostRows is how much of a sheet is read before any job starts.
const mostRows = 200_000

// ReadSheet reads a file as --csv --header does for a command that names the column.
func ReadSheet(path, column string) (*jobfile.Sheet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, hint.Errorf("check the file's name and permissions", "cannot read the table: %w", err)
	}
	defer file.Close()
	s, err := New(Options{Operands: []string{"echo", "{" + column + "}"}, CSV: true, Header: true})
	if err != nil {
		return nil, err
	}
	sh := s.newSheetReader(input{file, path})
	sheet := &jobfile.Sheet{}
	if err = sh.readHeader(); err == nil {
		sheet.Header, sheet.Key = sh.header, sh.command.columnsUsed()-1
		err = sh.readRows(sheet)
	}
	if errors.Is(err, io.EOF) {
		return sheet, nil
	}
	advice := hint.Of(err)
	if strings.Contains(advice, "--") || strings.Contains(advice, "{") { // It is about the flags or the braces of each.
		advice = "save it as CSV in UTF-8, with only a header and rows, and a column named " + column
	}
	return nil, hint.Errorf(advice, "%w", err)
}

// readRows ends with io.EOF.
func (sh *sheetReader) readRows(sheet *jobfile.Sheet) error {
	for {
		row, err := sh.nextItem()
		switch {
		case err != nil:
			return err
		case len(row.values) < len(sh.header):
			return sh.errorf(row.line, "give every row all its cells, even empty ones",
				"this row has %d cells, but the header has %d", len(row.values), len(sh.header))
		case len(sheet.Rows) == mostRows:
			return sh.errorf(row.line, "stream it through taskq each", "more than the limit of 200,000 rows")
		}
		sheet.Rows, sheet.Lines = append(sheet.Rows, row.values), append(sheet.Lines, row.line)
	}
}
