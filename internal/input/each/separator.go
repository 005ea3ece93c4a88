package each

import (
	"encoding/csv"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/taskq/taskq/internal/text/hint"
)

// separator cuts rows into cells: at a character outside quotes, at each match
// of a pattern or, if it has neither, nowhere.
type separator struct {
	character rune
	pattern   *regexp.Regexp
}

func separatorOf(o Options) (separator, error) {
	expression := o.ColumnSeparator
	switch {
	case o.TSV:
		return separator{character: '\t'}, nil
	case o.CSV && expression == "":
		return separator{character: ','}, nil
	case expression == "":
		return separator{}, nil
	case utf8.RuneCountInString(expression) == 1: // Nobody means | or . as a pattern.
		expression = regexp.QuoteMeta(expression)
	}
	const escape = `it is a regular expression: put \ before a character such as | or * to match it`
	pattern, err := regexp.Compile(expression)
	switch {
	case err != nil:
		return separator{}, hint.Errorf(escape, "--colsep: %w", err)
	case pattern.MatchString(""):
		return separator{}, hint.Errorf(escape, "--colsep %q matches empty text", o.ColumnSeparator)
	case !o.CSV:
		return separator{pattern: pattern}, nil
	}
	text, isLiteral := pattern.LiteralPrefix()
	character, size := utf8.DecodeRuneInString(text)
	if !isLiteral || size != len(text) || strings.ContainsRune("\"\r\n\x00\uFFFD", character) {
		return separator{}, hint.Errorf("give one such as ';', or drop --csv to split at a pattern",
			"with --csv, --colsep takes one character, and no quote or line end")
	}
	return separator{character: character}, nil
}

// split cuts text at the pattern and, as parallel does, drops the blanks around each cell.
func (sep separator) split(text string) []string {
	if sep.pattern == nil {
		return []string{text}
	}
	cells := sep.pattern.Split(text, -1)
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, " \t")
	}
	return cells
}

const (
	otherSeparators = ";\t|"
	usualSeparators = "," + otherSeparators
)

// separatorOfHeader returns the first separator that gives a line several
// columns, among them those that the command names. Failing that, it is the
// one that makes the most sense of the line.
func (s *Source) separatorOfHeader(line string) rune {
	const unsplit, split, paddedTitle, singleColumn = 1, 2, 3, 4
	best, bestRank := ',', 0
	for _, separator := range usualSeparators {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes = separator, !strings.HasPrefix(line, `"`)
		cells, err := reader.Read()
		if err != nil {
			continue
		}
		rank, fits := unsplit, hasContent(cells) && s.fitsAsHeader(cells)
		switch {
		case !hasContent(cells), fits && len(cells) > 1:
			return separator
		case fits:
			rank = singleColumn
		case isBlank(cells[len(cells)-1]):
			rank = paddedTitle
		case len(cells) > 1:
			rank = split
		}
		if rank > bestRank {
			best, bestRank = separator, rank
		}
	}
	return best
}

// checkFirstRow refuses a table that has, or may well have, another separator than expected.
func (s *Source) checkFirstRow(in input, line int, text string, separator rune) error {
	wasChosen := s.options.ColumnSeparator != ""
	counts, quoted := map[rune]int{}, false
	doubtfulCommas := 0
	for i, r := range text {
		quoted = quoted != (r == '"')
		if quoted {
			continue
		}
		if r == ',' && separator == ',' && !wasChosen {
			before, after := text[:i], text[i+1:]
			if isDecimalComma(before, after) && counts[';']+counts['\t']+counts['|'] > 0 {
				continue
			}
			if isDecimalComma(before, after) || strings.HasPrefix(after, " ") { // as in "Doe, Jane"
				doubtfulCommas++
			}
		}
		counts[r]++
	}
	const ifText = "; if this is the text of a cell, put it in quotes"
	for _, other := range [...]struct {
		separator  rune
		name, hint string
	}{
		{'\t', "tabs", "use --tsv"},
		{';', `semicolons (";")`, "use --csv --colsep ';'" + ifText},
		{',', "commas", "use --csv" + ifText},
		{'|', `bars ("|")`, "use --csv --colsep '|'" + ifText},
	} {
		switch n, expected := counts[other.separator], counts[separator]; {
		case n > expected && (expected == 0 || separator == ',' && other.separator != '|' && !wasChosen):
			return in.errorf(line, other.hint, "the columns are separated by %s", other.name)
		case n > 0 && n == expected && other.separator != separator && doubtfulCommas == expected:
			return in.errorf(line, "for commas, add --colsep ,; otherwise "+other.hint,
				"the columns may be separated by commas or by %s", other.name)
		}
	}
	return nil
}

// isDecimalComma reports whether the comma between two texts stands in a number
// such as 1,5 that has no other comma between it and the next separators.
func isDecimalComma(before, after string) bool {
	const digits, longest = "0123456789", 40
	before, after = before[max(len(before)-longest, 0):], after[:min(len(after), longest)]
	whole := strings.TrimRight(before, digits+".+- $€£")
	fraction := strings.TrimLeft(after, digits+" %€")
	return strings.TrimRight(before, digits) != before && strings.TrimLeft(after, digits) != after &&
		(whole == "" || strings.ContainsAny(whole[len(whole)-1:], otherSeparators)) &&
		(fraction == "" || strings.ContainsAny(fraction[:1], otherSeparators))
}
