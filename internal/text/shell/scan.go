// Package shell works out how a shell would read a script, quotes text for one,
// and says how to start one. It runs nothing and knows nothing of jobs.
package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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

// Word is the span of one word of a script, with its quotes.
type Word struct{ Start, End int }

// In returns the word as it is written in its script.
func (w Word) In(script string) string { return script[w.Start:w.End] }

// Command is a simple command. A compound one appears only with its Redirects.
type Command struct {
	Assignments []Word
	// Words holds the program and its arguments.
	Words []Word
	// Redirects holds the word after each < or >.
	Redirects []Word
}

// Script is what a shell makes of a text.
type Script struct {
	// Contexts has an entry for each byte, and one for the end of the text.
	Contexts []Context
	// Commands includes nested ones.
	Commands []Command
	// Operands holds the words of for, case, [[ … ]] and array values.
	Operands []Word
	// Indexes and Compared are evaluated as arithmetic even if they are quoted:
	// the indexes of assignments, and the numbers that [[ … ]] compares.
	Indexes, Compared []Word
	DefinesFunction   bool
	// Err says why the text could not be read. All of it is then Expansion.
	Err error
}

// Scan reads any text; a construct that is not closed runs to the end.
func Scan(text string) Script {
	s := scanner{text: text, Script: Script{Contexts: make([]Context, len(text)+1)}}
	file, hidden, err := parse(text)
	if err != nil {
		s.Err = err
		s.mark(0, len(s.Contexts), Expansion)
		return s.Script
	}
	syntax.Walk(file, s.visit)
	for _, region := range hidden {
		s.mark(region.Start, region.End, region.context)
	}
	s.markEscapes()
	return s.Script
}

// scanner fills in a Script from a syntax tree.
type scanner struct {
	Script
	text string
}

func offset(pos syntax.Pos) int { return int(pos.Offset()) }

// within stops at the end of the text, since parse may have added to it.
func (s *scanner) within(start, end int) Word {
	return Word{min(start, len(s.text)), min(end, len(s.text))}
}

func (s *scanner) span(node syntax.Node) Word {
	return s.within(offset(node.Pos()), offset(node.End()))
}

func spans[N syntax.Node](s *scanner, nodes []N) []Word {
	words := make([]Word, len(nodes))
	for i, node := range nodes {
		words[i] = s.span(node)
	}
	return words
}

func (s *scanner) mark(start, end int, c Context) {
	for at := start; at < min(end, len(s.Contexts)); at++ {
		s.Contexts[at] = c
	}
}

// markAfter marks a node but for its opening, which stands in the context around it.
func (s *scanner) markAfter(opening string, node syntax.Node, c Context) {
	s.mark(offset(node.Pos())+len(opening), offset(node.End()), c)
}

// visit is called for a node before its children, whose marks replace its own.
func (s *scanner) visit(node syntax.Node) bool {
	s.collect(node)
	switch n := node.(type) {
	case *syntax.Comment:
		s.markAfter("", n, Comment)
		if offset(n.End()) == len(s.text) && !strings.HasSuffix(s.text, "\n") {
			s.Contexts[len(s.text)] = Comment
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			s.markAfter("$'", n, DollarQuotes)
		} else {
			s.markAfter("'", n, SingleQuotes)
		}
	case *syntax.DblQuoted:
		s.markAfter(`"`, n, DoubleQuotes)
	case *syntax.CmdSubst:
		switch {
		case n.Backquotes:
			s.markAfter("`", n, Backquotes)
			return false
		case n.TempFile || n.ReplyVar:
			s.markAfter("$", n, Expansion)
			return false
		}
		s.markAfter("$(", n, Bare)
	case *syntax.ParamExp:
		if !n.Short {
			s.markAfter("$", n, Expansion)
		}
		return false
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		s.markAfter("(", n, Arithmetic)
		return false
	case *syntax.Redirect:
		if n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
			s.markAfter("", n.Word, HereDocument)
			if n.Hdoc != nil {
				s.markAfter("", n.Hdoc, HereDocument)
			}
			return false
		}
	}
	return true
}

// markEscapes finds what the tree leaves inside its literals.
func (s *scanner) markEscapes() {
	for at := range len(s.text) {
		if s.text[at] != '\\' {
			continue
		}
		isSpecial := at+1 == len(s.text) || strings.IndexByte("$`\"\\\n", s.text[at+1]) >= 0
		if c := s.Contexts[at]; c == Bare || c == DoubleQuotes && isSpecial {
			s.Contexts[at+1] = Escaped
		}
	}
}
