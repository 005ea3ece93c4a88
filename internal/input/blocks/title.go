package blocks

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// Widths returns the number of filled cells in each of the first rows of a
// table that has any, up to most rows. It looks only at the start of the block.
func (b *Block) Widths(format Format, most int) (widths []int) {
	start, _ := io.ReadAll(io.LimitReader(b.Open(), 64<<10)) // The job that reads the block meets any error too.
	for row := range bytes.Lines(start) {
		if cells := format.filledCells(row); cells > 0 && len(widths) < most {
			widths = append(widths, cells)
		}
	}
	return widths
}

// filledCells finds none in the line that names the separator for Excel, such as sep=;
func (f *Format) filledCells(row []byte) (cells int) {
	text := strings.TrimRight(strings.TrimPrefix(string(row), "\uFEFF"), "\r\n")
	if named, found := strings.CutPrefix(strings.ToLower(text), "sep="); found && utf8.RuneCountInString(named) == 1 {
		return 0
	}
	quoted, counted := false, false
	for _, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case !quoted && f.separates(r):
			counted = false
		case r != ' ' && !counted:
			cells, counted = cells+1, true
		}
	}
	return cells
}
