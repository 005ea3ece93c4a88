// Package shell works out how a POSIX shell would read each byte of a script,
// and quotes text for one. It runs nothing and knows nothing of jobs.
package shell

import "strings"

// Context is the kind of quoting that a byte stands in.
type Context uint8

// The contexts. From Arithmetic on, whatever is nested inside takes the same one.
const (
	Bare    Context = iota
	Escaped         // after a backslash that takes effect
	SingleQuotes
	DollarQuotes // $'…'
	DoubleQuotes
	Comment
	Arithmetic
	Expansion // ${…}
	Backquotes
	HereDocument
)

// deepest bounds the recursion on hostile input. What lies deeper is Expansion.
const deepest = 200

// Word is the span of one word of a command, with its quotes.
type Word struct{ Start, End int }

// Script is scanned shell text.
type Script struct {
	// Contexts has an entry for each byte, and one for the end of the text.
	Contexts []Context
	// Commands holds the words of each simple command, nested ones included.
	Commands [][]Word
}

// Scan reads any text; a construct that is not closed runs to the end.
func Scan(text string) Script {
	s := scanner{text: text}
	s.Contexts = make([]Context, len(text)+1)
	s.commands(false)
	return s.Script
}

type scanner struct {
	Script
	text  string
	at    int
	depth int
	// hereEnds holds the delimiters of the here-documents that begin on the next line.
	hereEnds []string
}

func (s *scanner) more() bool             { return s.at < len(s.text) }
func (s *scanner) sees(start string) bool { return strings.HasPrefix(s.text[s.at:], start) }

// take moves on by n bytes, which stand in context c.
func (s *scanner) take(n int, c Context) {
	for end := min(s.at+n, len(s.text)); s.at < end; s.at++ {
		s.Contexts[s.at] = c
	}
}

// close takes a closing byte or, if the text ends first, records what is open.
func (s *scanner) close(c Context) {
	if !s.more() && s.Contexts[s.at] == Bare {
		s.Contexts[s.at] = c
	}
	s.take(1, c)
}

// commands reads a list of commands: all of the text, or the inside of $(…).
func (s *scanner) commands(nested bool) {
	var words []Word
	endCommand := func() {
		if words != nil {
			s.Commands, words = append(s.Commands, words), nil
		}
	}
	defer endCommand()
	// Inside a case, a parenthesis ends a pattern and has no partner.
	parens, cases := 0, 0
	for s.more() {
		switch b := s.text[s.at]; {
		case b == '#':
			s.comment()
		case s.sees("(("):
			s.enclosed('(', ')', Arithmetic)
		case s.sees("<<<"):
			s.take(3, Bare)
		case s.sees("<<"):
			s.hereOperator()
		case s.sees("\\\n"):
			s.escape(Bare)
		case s.sees(">&"), s.sees("<&"):
			s.take(2, Bare)
		case strings.IndexByte(" \t<>", b) >= 0:
			s.take(1, Bare)
		case strings.IndexByte("\n;&|()", b) >= 0:
			endCommand()
			s.take(1, Bare)
			switch {
			case b == '\n':
				s.hereDocuments()
			case b == '(':
				parens++
			case b == ')' && parens > 0:
				parens--
			case b == ')' && nested && cases == 0:
				return
			}
		default:
			word := s.word()
			switch text := s.text[word.Start:word.End]; {
			case words != nil:
				words = append(words, word)
			case text == "esac":
				cases = max(cases-1, 0)
			case text == "case":
				cases++
			case !introducesCommand(text):
				words = append(words, word)
			}
		}
	}
}

func introducesCommand(word string) bool {
	switch word {
	case "!", "{", "do", "elif", "else", "if", "then", "until", "while":
		return true
	}
	return false
}

func (s *scanner) comment() {
	for s.more() && !s.sees("\n") {
		s.take(1, Comment)
	}
	if !s.more() {
		s.close(Comment)
	}
}

func (s *scanner) word() Word {
	start := s.at
	for s.more() && strings.IndexByte(" \t\n;&|()<>", s.text[s.at]) < 0 {
		s.piece(Bare)
	}
	return Word{start, s.at}
}

// piece reads one byte, or the whole construct that begins with it.
func (s *scanner) piece(c Context) {
	if s.depth++; s.depth > deepest {
		s.take(len(s.text), Expansion)
	}
	defer func() { s.depth-- }()
	switch quoted := c == DoubleQuotes; {
	case s.sees(`\`) && (!quoted || s.at+1 == len(s.text) || strings.IndexByte("$`\"\\\n", s.text[s.at+1]) >= 0):
		s.escape(c)
	case s.sees("$$"):
		s.take(2, c)
	case s.sees("$(("):
		s.take(1, c)
		s.enclosed('(', ')', Arithmetic)
	case s.sees("$["):
		s.take(1, c)
		s.enclosed('[', ']', Arithmetic)
	case s.sees("${"):
		s.take(1, c)
		s.enclosed('{', '}', Expansion)
	case s.sees("$("):
		s.take(2, c)
		s.commands(true)
	case s.sees("`"):
		s.literal(c, "`", Backquotes)
	case !quoted && s.sees("$'"):
		s.take(1, c)
		s.literal(c, "'", DollarQuotes)
	case !quoted && s.sees("'"):
		s.literal(c, "'", SingleQuotes)
	case !quoted && s.sees(`"`):
		s.take(1, c)
		for s.more() && !s.sees(`"`) {
			s.piece(DoubleQuotes)
		}
		s.close(DoubleQuotes)
	default:
		s.take(1, c)
	}
}

func (s *scanner) escape(c Context) {
	s.take(1, c)
	s.close(Escaped)
}

// literal reads from one quote to the next, with nothing nested in between.
func (s *scanner) literal(outer Context, quote string, inner Context) {
	s.take(1, outer)
	for s.more() && !s.sees(quote) {
		if inner != SingleQuotes && s.sees(`\`) {
			s.take(1, inner)
		}
		s.take(1, inner)
	}
	s.close(inner)
}

// enclosed reads from an opening bracket to its partner.
func (s *scanner) enclosed(opening, closing byte, c Context) {
	start, unclosed := s.at, 0
	for s.more() {
		switch s.text[s.at] {
		case opening:
			unclosed++
		case closing:
			unclosed--
		}
		if unclosed == 0 {
			break
		}
		s.piece(c)
	}
	end := s.at
	s.at = start
	s.take(end-start, c)
	s.close(c)
}

func (s *scanner) hereOperator() {
	s.take(2, Bare)
	if s.sees("-") {
		s.take(1, Bare)
	}
	for s.sees(" ") || s.sees("\t") {
		s.take(1, Bare)
	}
	word := s.word()
	s.hereEnds = append(s.hereEnds, Unquote(s.text[word.Start:word.End]))
	s.at = word.Start
	s.take(word.End-word.Start, HereDocument)
}

func (s *scanner) hereDocuments() {
	for _, end := range s.hereEnds {
		for s.more() {
			line, _, _ := strings.Cut(s.text[s.at:], "\n")
			s.take(len(line)+1, HereDocument)
			if strings.TrimLeft(line, "\t") == end {
				break
			}
		}
	}
	s.hereEnds = nil
}
