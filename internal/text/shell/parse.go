package shell

import (
	"bytes"
	"errors"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// longestScript bounds the size of a syntax tree. Linux cannot pass half as much to a shell.
	longestScript = 256 << 10
	// mostFrames bounds the parser's recursion, at some hundreds of nested constructs.
	mostFrames = 5000
)

// parsers are reused, since the buffers of one outweigh the tree of a short script.
var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

// Parse reads text as bash does, whose syntax includes that of sh, unless the
// words of shell name zsh.
func Parse(text string, shell ...string) *Script {
	if len(text) > longestScript {
		return &Script{Text: text, Err: errors.New("it is longer than 256 KiB")}
	}
	language := syntax.LangBash
	if uses(shell, "zsh") {
		language = syntax.LangZsh
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	source := normalize(text)
	file, err := parser.Parse(shallowReader{bytes.NewReader(source)}, "")
	if err != nil {
		if second, again := parser.Parse(shallowReader{bytes.NewReader(simplify(source, err))}, ""); again == nil {
			file, err = second, nil
		}
	}
	if err != nil {
		return &Script{Text: text, Err: err}
	}
	s := &Script{Text: text, tree: file, contexts: make([]Context, len(text)+1)}
	syntax.Walk(file, func(node syntax.Node) bool {
		s.collectWords(node)
		return s.markContexts(node)
	})
	s.markEscapes()
	return s
}

// normalize rewrites what the parser would misread.
// Every byte keeps its offset and its quoting.
func normalize(script string) []byte {
	text := []byte(script)
	for i, b := range text {
		if b >= utf8.RuneSelf || b == '\r' || b == 0 {
			text[i] = '_'
		}
	}
	if strings.Contains(script, "!(") { // Where a command begins, this negates a subshell and is no glob.
		text = negatedSubshell().ReplaceAll(text, []byte("$1 ("))
	}
	return text
}

var negatedSubshell = lazyPattern(`(?m)((?:^|[;&|]|\b(?:if|while|until))[ \t]*)!\(`)

// simplify rewrites what shells accept and the parser has rejected with err.
// It too keeps offsets and quoting.
func simplify(text []byte, err error) []byte {
	for _, rule := range [...]struct{ pattern, replacement string }{
		{`(\(\([^'"()\n;]*?[\w}]) (\$[\w{}]+) ([\w$(])`, "$1+$2+$3"}, // $((1 $op 2))
		{`(\d)\.(\d)`, "${1}0$2"},                                    // $((1.5)) in ksh
		{`\(\(([^()]*)\)([^)])`, "( $1 $2"},                          // ((cd a; b) | c)
		{`(?m)(<<-? ?"?|^\t*)\$(\w+)`, "${1}_$2"},                    // <<$END, and its end
		{`\} always \{`, "};       {"},                               // zsh
		{`\bfor (\w+) \(([^()]*)\)`, "___ $1  $2 "},                  // zsh
	} {
		text = regexp.MustCompile(rule.pattern).ReplaceAll(text, []byte(rule.replacement))
	}
	if _, quoted, found := strings.Cut(err.Error(), "unclosed here-document "); found { // It ends with the text.
		delimiter, _ := strconv.Unquote(quoted)
		text = append(text, "\n\n"+delimiter+"\n"...)
	}
	return text
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// shallowReader stops a parser that has recursed too far. The parser sets no
// bound of its own, and a stack overflow cannot be recovered from.
type shallowReader struct{ *bytes.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.Len() > 0 && int64(r.Len()) < r.Size() && runtime.Callers(mostFrames, frame[:]) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.Reader.Read(p)
}

// markContexts is called for a node before its children, whose marks replace
// its own. It reports whether to visit them.
func (s *Script) markContexts(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Comment:
		s.mark(n, "", Comment)
		if s.word(n).End == len(s.Text) && !strings.HasSuffix(s.Text, "\n") {
			s.contexts[len(s.Text)] = Comment
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			return s.mark(n, "$'", DollarQuotes)
		}
		return s.mark(n, "'", SingleQuotes)
	case *syntax.DblQuoted:
		return s.mark(n, `"`, DoubleQuotes)
	case *syntax.CmdSubst:
		switch {
		case n.Backquotes:
			return s.mark(n, "`", Backquotes)
		case n.TempFile || n.ReplyVar:
			return s.mark(n, "$", Expansion)
		}
		return s.mark(n, "$(", Bare)
	case *syntax.ParamExp:
		if !n.Short || n.Index != nil {
			return s.mark(n, "$", Expansion)
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		return s.mark(n, "(", Arithmetic)
	case *syntax.ExtGlob: // The parser does not look for quotes or commands inside.
		if strings.ContainsAny(n.Pattern.Value, "'\"`$") {
			return s.mark(n, "@", Glob)
		}
	case *syntax.Redirect:
		if n.Hdoc != nil {
			s.mark(n.Hdoc, "", HereDocument)
		}
		if n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc {
			return s.mark(n.Word, "", HereDocument)
		}
	}
	return true
}

// mark gives a node a context, but for its opening, which stands in the one
// around it. It reports whether nested nodes can have another.
func (s *Script) mark(node syntax.Node, opening string, c Context) bool {
	word := s.word(node)
	for at := word.Start + len(opening); at < word.End; at++ {
		s.contexts[at] = c
	}
	return c < Arithmetic
}

// markEscapes finds what the tree leaves inside its literals.
func (s *Script) markEscapes() {
	for at := range len(s.Text) {
		if s.Text[at] != '\\' {
			continue
		}
		isSpecial := at+1 == len(s.Text) || strings.IndexByte("$`\"\\\n", s.Text[at+1]) >= 0
		if c := s.contexts[at]; c == Bare || c == DoubleQuotes && isSpecial {
			s.contexts[at+1] = Escaped
		}
	}
}

func (s *Script) collectWords(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Stmt:
		s.collectCommand(n)
	case *syntax.FuncDecl:
		s.DefinesFunction = true
	case *syntax.WordIter:
		s.Operands = append(s.Operands, words(s, n.Items...)...)
	case *syntax.CaseClause:
		s.Operands = append(s.Operands, s.word(n.Word))
	case *syntax.CaseItem:
		s.Operands = append(s.Operands, words(s, n.Patterns...)...)
	case *syntax.TestClause:
		s.collectTest(n.X)
	case *syntax.Assign:
		if n.Index != nil {
			s.Indexes = append(s.Indexes, s.word(n.Index))
		}
	case *syntax.ArrayElem:
		if n.Index != nil {
			s.Indexes = append(s.Indexes, s.word(n.Index))
		} else {
			s.Operands = append(s.Operands, s.word(n.Value))
		}
	}
}

func (s *Script) collectCommand(statement *syntax.Stmt) {
	var c Command
	switch n := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c.Assignments, c.Words = words(s, n.Assigns...), words(s, n.Args...)
	case *syntax.DeclClause:
		c.Words = append(words(s, n.Variant), words(s, n.Args...)...)
	case *syntax.LetClause:
		c.Words = append(keyword("let", n), words(s, n.Exprs...)...)
	case *syntax.TimeClause:
		if n.Stmt != nil {
			c.Words = append(keyword("time", n), s.word(n.Stmt))
		}
	}
	for _, redirect := range statement.Redirs {
		c.Redirects = append(c.Redirects, s.word(redirect.Word))
	}
	if len(c.Assignments)+len(c.Words)+len(c.Redirects) > 0 {
		s.Commands = append(s.Commands, c)
	}
}

func (s *Script) collectTest(test syntax.TestExpr) {
	switch n := test.(type) {
	case *syntax.Word:
		s.Operands = append(s.Operands, s.word(n))
	case *syntax.UnaryTest:
		s.collectTest(n.X)
	case *syntax.ParenTest:
		s.collectTest(n.X)
	case *syntax.BinaryTest:
		switch n.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLss, syntax.TsLeq, syntax.TsGtr, syntax.TsGeq:
			s.Compared = append(s.Compared, words(s, n.X, n.Y)...)
		}
		s.collectTest(n.X)
		s.collectTest(n.Y)
	}
}

func (s *Script) word(node syntax.Node) Word {
	end := min(int(node.End().Offset()), len(s.Text))
	start := min(int(node.Pos().Offset()), end)
	return Word{s.Text[start:end], start, end}
}

func words[N syntax.Node](s *Script, nodes ...N) []Word {
	all := make([]Word, len(nodes))
	for i, node := range nodes {
		all[i] = s.word(node)
	}
	return all
}

// keyword returns the word that begins node, which has no node of its own.
func keyword(text string, node syntax.Node) []Word {
	start := int(node.Pos().Offset())
	return []Word{{text, start, start + len(text)}}
}
