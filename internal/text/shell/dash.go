package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// SystemIsDash reports whether System is dash, as on Debian and Ubuntu.
var SystemIsDash = sync.OnceValue(func() bool {
	path, _ := filepath.EvalSymlinks(System)
	return filepath.Base(path) == "dash"
})

// bashVariables are set by bash itself, and are empty in dash.
var bashVariables = []string{"RANDOM", "SECONDS", "BASH_SOURCE", "PIPESTATUS", "UID", "EUID", "HOSTNAME", "OSTYPE"}

// bashSigns spare most scripts the parse.
var bashSigns = append([]string{"&>", "[[", "((", "$'", "$[", "==", "+=", "source", "echo -"}, bashVariables...)

// DashMisreads names the first piece of bash in script that dash would run with
// another meaning, or is "". What dash rejects as a syntax error does not count.
func DashMisreads(script string, lookup func(name string) (string, bool)) (found string) {
	has := func(sign string) bool { return strings.Contains(script, sign) }
	mayExpandBraces := has("{") && (has(",") || has(".."))
	if !mayExpandBraces && !slices.ContainsFunc(bashSigns, has) {
		return ""
	}
	parsed := Parse(script)
	if parsed.Err != nil || has("BASH_VERSION") { // A script that asks for it knows of both shells.
		return ""
	}
	syntax.Walk(parsed.tree, func(node syntax.Node) bool {
		if found != "" {
			return false
		}
		found = bashOnly(node)
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && p.Exp == nil {
			name := p.Param.Value
			if _, isSet := lookup(name); !isSet && slices.Contains(bashVariables, name) && !has(name+"=") {
				found = "$" + name
			}
		}
		return true
	})
	return found
}

func bashOnly(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.Redirect:
		if n.Op == syntax.RdrAll || n.Op == syntax.AppAll {
			return n.Op.String()
		}
	case *syntax.TestClause:
		return "[[ … ]]"
	case *syntax.ArithmCmd:
		return "(( … ))"
	case *syntax.ArithmExp:
		if n.Bracket {
			return "$[…]"
		}
	case *syntax.SglQuoted:
		if n.Dollar {
			return "$'…'"
		}
	case *syntax.Assign:
		if n.Append {
			return "+="
		}
	case *syntax.WordIter:
		return braceExpansion(n.Items)
	case *syntax.CallExpr:
		return bashCommand(n.Args)
	}
	return ""
}

func bashCommand(words []*syntax.Word) string {
	is := func(at int, texts ...string) bool { return at < len(words) && slices.Contains(texts, words[at].Lit()) }
	switch {
	case is(0, "source"):
		return "source"
	case is(0, "echo") && is(1, "-e", "-ne", "-en"):
		return "echo -e"
	case is(0, "[", "test") && (is(2, "==") || is(1, "!") && is(3, "==")):
		return "== in a test"
	}
	return braceExpansion(words)
}

func braceExpansion(words []*syntax.Word) string {
	isBraces := func(part syntax.WordPart) bool {
		_, ok := part.(*syntax.BraceExp)
		return ok
	}
	for _, word := range words {
		split := syntax.Word{Parts: slices.Clone(word.Parts)} // A walk cannot pass a split word.
		if syntax.SplitBraces(&split) && slices.ContainsFunc(split.Parts, isBraces) {
			return "{a,b} or {1..9}"
		}
	}
	return ""
}
