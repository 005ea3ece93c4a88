// Package shell works out how a shell would read a script, quotes text for one,
// and says how to start one. It runs nothing and knows nothing of jobs.
package shell

import (
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Script is what a shell makes of a text.
type Script struct {
	Text string
	// Err says why the text could not be read. It then has no words, and every context is Unknown.
	Err error
	// Commands includes nested ones.
	Commands []Command
	// Operands holds the words of for, case, [[ … ]] and array values.
	Operands []Word
	// Indexes and Compared are evaluated as arithmetic even if they are quoted:
	// the indexes of assignments, and the numbers that [[ … ]] compares.
	Indexes, Compared []Word
	DefinesFunction   bool
	// contexts has an entry for each byte, and one for the end of the text.
	contexts []Context
	tree     *syntax.File
}

// Command is a simple command. A compound one appears only with its Redirects.
type Command struct {
	Assignments []Word
	// Words holds the program and its arguments.
	Words []Word
	// Redirects holds the word after each < or >.
	Redirects []Word
}

// Word is one word of a script as it is written, with its quotes.
type Word struct {
	Text       string
	Start, End int
}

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
	Glob // @(…) or its like, with quotes or expansions inside
	Unknown
)

// ContextAt returns the context of the byte at offset, or of one added to the end.
func (s *Script) ContextAt(offset int) Context {
	if s.Err != nil {
		return Unknown
	}
	return s.contexts[offset]
}

// CommentCanFollow reports whether a shell would take " #" after the text for a
// comment. Text in another language passes if its quotes are in pairs.
func (s *Script) CommentCanFollow() bool {
	if s.Err != nil {
		return !syntax.IsIncomplete(s.Err) && strings.Count(s.Text, `"`)%2 == 0 && strings.Count(s.Text, "'")%2 == 0
	}
	end := s.ContextAt(len(s.Text))
	return end == Bare || end == Comment
}

// EndsInArgument reports whether the text ends in an argument or in the file of a redirection.
func (s *Script) EndsInArgument() bool {
	isLast := func(w Word) bool { return w.End == len(s.Text) }
	return s.ContextAt(len(s.Text)) == Bare && slices.ContainsFunc(s.Commands, func(c Command) bool {
		hasArguments := len(c.Words)+len(c.Redirects) > 1
		return hasArguments && slices.ContainsFunc(c.Words, isLast) || slices.ContainsFunc(c.Redirects, isLast)
	})
}

// IsArgument reports whether the bytes from start to end, with any quotes around them, are a whole argument.
func (s *Script) IsArgument(start, end int) bool {
	quote := len(s.ContextAt(start).quoteMark())
	isIt := func(w Word) bool { return w.Start == start-quote && w.End == end+quote }
	return slices.ContainsFunc(s.Operands, isIt) ||
		slices.ContainsFunc(s.Commands, func(c Command) bool { return slices.ContainsFunc(c.Words, isIt) })
}

// MayBeOption reports whether a program could take what stands at offset for an
// option: it begins an argument, and no -- comes before.
func (s *Script) MayBeOption(offset int) bool {
	begins := func(w Word) bool {
		return w.Start <= offset && offset < w.End && strings.Trim(s.Text[w.Start:offset], `'"`) == ""
	}
	return slices.ContainsFunc(s.Operands, begins) || slices.ContainsFunc(s.Commands, func(c Command) bool {
		at := slices.IndexFunc(c.Words, func(w Word) bool { return w.Text == "--" || begins(w) })
		return at > 0 && begins(c.Words[at])
	})
}

// ChangesParameters reports whether "$@" may mean something else in some part of the script.
func (s *Script) ChangesParameters() bool {
	return s.DefinesFunction || slices.ContainsFunc(s.Commands, func(c Command) bool {
		if c.Program() != "set" || len(c.Words) < 2 {
			return c.Program() == "shift"
		}
		first := Unquote(c.Words[1].Text)
		return first == "--" || strings.TrimLeft(first, "+-") == first
	})
}

// Program returns the command's first word without its quotes, or "".
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	return Unquote(c.Words[0].Text)
}

// ExportedFunction returns a function that script calls and that bash has exported to env, or "".
func ExportedFunction(script string, env []string) string {
	parsed := sync.OnceValue(func() *Script { return Parse(script) })
	for _, pair := range env {
		variable, _, _ := strings.Cut(pair, "=")
		name, isFunction := strings.CutPrefix(strings.TrimRight(variable, "%()"), "BASH_FUNC_")
		if isFunction && slices.ContainsFunc(parsed().Commands, func(c Command) bool { return c.Program() == name }) {
			return name
		}
	}
	return ""
}
