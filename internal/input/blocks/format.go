package blocks

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Format says what a record is. Set one field at most: with none, it is a line.
type Format struct {
	// Null makes it what ends in NUL.
	Null bool
	// Lines makes it so many lines.
	Lines int
	// Start makes it the lines from one that begins with this text up to the next such.
	Start string
	// Separator makes it a row of a table, in which a quoted cell may hold line ends.
	Separator rune
}

// endsShowAnywhere reports whether an end can be found without reading all that comes before it.
func (f *Format) endsShowAnywhere() bool { return f.Lines <= 1 && f.Separator == 0 }

// scanner finds the end of one record, in pieces.
type scanner struct {
	*Format
	lines int // that have ended
	// quoted is set inside a cell's quotes, and inText where a quote would not open any.
	quoted, inText bool
}

// scan returns how much of data is known to belong to the record. Unless the
// record has ended there, the next call gets the rest again, and more.
func (s *scanner) scan(data []byte) (passed int, ended bool) {
	switch {
	case s.Separator != 0:
		return s.scanRow(data)
	case s.Start != "":
		return s.scanToStart(data)
	case s.Null:
		return through(data, 0)
	}
	for {
		length, ended := through(data[passed:], '\n')
		passed += length
		if !ended {
			return passed, false
		}
		s.lines++
		if s.lines >= s.Lines {
			return passed, true
		}
	}
}

// through returns the length of data up to and including end, or else all of it.
func through(data []byte, end byte) (length int, found bool) {
	if at := bytes.IndexByte(data, end); at >= 0 {
		return at + 1, true
	}
	return len(data), false
}

func (s *scanner) scanToStart(data []byte) (passed int, ended bool) {
	for {
		length, found := through(data[passed:], '\n')
		passed += length
		switch next := data[passed:]; {
		case !found:
			return passed, false
		case len(next) >= len(s.Start):
			if string(next[:len(s.Start)]) == s.Start {
				return passed, true
			}
		case string(next) == s.Start[:len(next)]: // It is too early to tell.
			return passed - len("\n"), false
		}
	}
}

// scanRow takes a quote for text, as in 5", unless it begins a cell.
func (s *scanner) scanRow(data []byte) (passed int, ended bool) {
	for line := range bytes.Lines(wholeCharacters(data)) {
		passed += len(line)
		for rest, found := line, true; found; {
			var text []byte
			text, rest, found = bytes.Cut(rest, []byte{'"'})
			text = bytes.TrimRight(text, " ")
			if !s.quoted && len(text) > 0 {
				s.inText = !s.precedesCell(text)
			}
			if found && !s.inText { // A doubled quote closes, and opens again.
				s.quoted = !s.quoted
			}
		}
		if !s.quoted && line[len(line)-1] == '\n' {
			return passed, true
		}
	}
	return passed, false
}

// wholeCharacters leaves out a last character whose bytes have not all arrived.
func wholeCharacters(data []byte) []byte {
	for at := max(len(data)-utf8.UTFMax, 0); at < len(data); at++ {
		if !utf8.FullRune(data[at:]) {
			return data[:at]
		}
	}
	return data
}

// precedesCell reports whether text ends in a separator or a byte order mark.
func (s *scanner) precedesCell(text []byte) bool {
	last, _ := utf8.DecodeLastRune(text)
	return s.separates(last) || last == '\uFEFF'
}

// separates allows for all usual separators, so that a sheet is cut right whichever it has.
func (f *Format) separates(r rune) bool {
	return r == f.Separator || r == ',' || r == ';' || r == '\t' || r == '|'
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
