package shell

import "mvdan.cc/sh/v3/syntax"

// collect notes the commands and the words.
func (s *scanner) collect(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Stmt:
		s.collectCommand(n)
	case *syntax.FuncDecl:
		s.DefinesFunction = true
	case *syntax.WordIter:
		s.Operands = append(s.Operands, spans(s, n.Items)...)
	case *syntax.CaseClause:
		s.Operands = append(s.Operands, s.span(n.Word))
	case *syntax.CaseItem:
		s.Operands = append(s.Operands, spans(s, n.Patterns)...)
	case *syntax.TestClause:
		s.collectTest(n.X)
	case *syntax.Assign:
		if n.Index != nil {
			s.Indexes = append(s.Indexes, s.span(n.Index))
		}
	case *syntax.ArrayElem:
		if n.Index != nil {
			s.Indexes = append(s.Indexes, s.span(n.Index))
		} else {
			s.Operands = append(s.Operands, s.span(n.Value))
		}
	}
}

func (s *scanner) collectCommand(statement *syntax.Stmt) {
	var c Command
	keyword := func(word string, at syntax.Pos) []Word { return []Word{s.within(offset(at), offset(at)+len(word))} }
	switch n := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c.Assignments, c.Words = spans(s, n.Assigns), spans(s, n.Args)
	case *syntax.DeclClause:
		c.Words = append(keyword(n.Variant.Value, n.Pos()), spans(s, n.Args)...)
	case *syntax.LetClause:
		c.Words = append(keyword("let", n.Pos()), spans(s, n.Exprs)...)
	case *syntax.TimeClause:
		if n.Stmt != nil {
			c.Words = append(keyword("time", n.Pos()), s.span(n.Stmt))
		}
	}
	for _, redirect := range statement.Redirs {
		c.Redirects = append(c.Redirects, s.span(redirect.Word))
	}
	if len(c.Assignments)+len(c.Words)+len(c.Redirects) > 0 {
		s.Commands = append(s.Commands, c)
	}
}

func (s *scanner) collectTest(test syntax.TestExpr) {
	switch n := test.(type) {
	case *syntax.Word:
		s.Operands = append(s.Operands, s.span(n))
	case *syntax.UnaryTest:
		s.collectTest(n.X)
	case *syntax.ParenTest:
		s.collectTest(n.X)
	case *syntax.BinaryTest:
		switch n.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLss, syntax.TsLeq, syntax.TsGtr, syntax.TsGeq:
			s.Compared = append(s.Compared, s.span(n.X), s.span(n.Y))
		}
		s.collectTest(n.X)
		s.collectTest(n.Y)
	}
}
