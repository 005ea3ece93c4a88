package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/internal/text/hint"
)

const (
	mostProblems = 100
	excerptWidth = 120
)

// problem is one thing that is wrong with an input.
type problem struct {
	at            position
	message, hint string
	// around is the number of lines to show on either side.
	around int
}

// problems collects what is wrong with one source.
type problems struct {
	name   string
	source *source
	list   []problem
	// unlisted counts those past mostProblems.
	unlisted int
}

// add ignores a problem that it has: an alias leads to the same place again.
func (p *problems) add(found problem) {
	switch {
	case slices.Contains(p.list, found):
	case p.full():
		p.unlisted++
	default:
		p.list = append(p.list, found)
	}
}

func (p *problems) full() bool { return len(p.list) >= mostProblems }

// err returns the problems in file order, each with its line and hint, or nil.
func (p *problems) err() error {
	if len(p.list) == 0 {
		return nil
	}
	slices.SortStableFunc(p.list, func(a, b problem) int {
		return cmp.Or(a.at.line-b.at.line, a.at.column-b.at.column)
	})
	var lines []string
	for _, found := range p.list {
		lines = append(lines, p.describe(found)...)
	}
	if p.unlisted > 0 {
		lines = append(lines, fmt.Sprintf("%s: and %d more", p.name, p.unlisted))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (p *problems) describe(found problem) []string {
	place := p.name
	for _, n := range [...]int{found.at.line, found.at.column} {
		if n > 0 {
			place += ":" + strconv.Itoa(n)
		}
	}
	lines := []string{printable(place + ": " + found.message)}
	if p.source != nil {
		last := min(found.at.line+found.around, p.source.lastLine())
		for n := max(found.at.line-found.around, p.source.firstLine); n <= last; n++ {
			if text := p.source.line(n); strings.TrimSpace(text) != "" {
				lines = append(lines, fmt.Sprintf("  %*d | %s", len(strconv.Itoa(last)), n,
					p.excerpt(n, found.at.column)))
			}
		}
	}
	if found.hint != "" {
		lines = append(lines, "hint: "+printable(found.hint))
	}
	return lines
}

// excerpt returns a line, or of a long one the part around a column.
func (p *problems) excerpt(line, column int) string {
	text := p.source.line(line)
	if column > excerptWidth {
		text = p.source.restOfLine(position{line, column - excerptWidth/2})
		if ci.Running() {
			text = hint.AfterCut(text)
		}
		text = "…" + text
	}
	return printable(shorten(text, excerptWidth))
}

func shorten(text string, width int) string {
	short := fmt.Sprintf("%.*s", width, text)
	switch {
	case len(short) == len(text):
		return text
	case ci.Running():
		short = hint.WholeWords(short, text[len(short):])
	}
	return short + "…"
}

// printable keeps a file's bytes from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// problemIn returns the error for an input with one problem. Text is the line
// that it is on, or "" to show none.
func problemIn(name, text string, found problem) error {
	p := problems{name: name, source: newSource(text, max(found.at.line, 1), ""), list: []problem{found}}
	return p.err()
}

// suggest returns a hint that names the candidate closest to word, if one is close.
func suggest(word string, candidates []string, otherwise string) string {
	if closest := hint.Closest(word, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return otherwise
}
