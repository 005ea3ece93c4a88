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
	// mostRepairs keeps the time linear, since each repair means another parse.
	mostRepairs = 32
	// filler means nothing to a shell.
	filler = '_'
)

// region is a construct that was hidden from the parser.
type region struct {
	Word
	context Context
}

// draft is the copy of a script that the parser sees. Every byte keeps its offset.
type draft struct {
	text   []byte
	hidden []region
}

// parsers are reused, since the buffers of one outweigh the tree of a short script.
var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

// parse reads text as bash does, whose syntax includes that of sh.
//
// The parser is stricter than shells are. They take any bytes, look inside
// $((…)) and ${…} only after expanding them, end a here-document at the end of
// the text, and have grammar of their own. None of that changes what is quoted,
// so what the parser rejects is blanked out, and it tries again.
func parse(text string) (*syntax.File, []region, error) {
	if len(text) > longestScript {
		return nil, nil, errors.New("it is longer than 256 KiB")
	}
	d := draft{text: []byte(text)}
	for i, b := range d.text {
		if b >= utf8.RuneSelf || b == '\r' || b == 0 {
			d.text[i] = filler
		}
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	for repairs := 0; ; repairs++ {
		file, err := parser.Parse(shallowReader{bytes.NewReader(d.text)}, "")
		switch {
		case err == nil && (repairs == mostRepairs || !d.openGlobs(file)):
			return file, d.hidden, nil
		case err != nil && (repairs == mostRepairs || !d.repair(err)):
			return nil, nil, err
		}
	}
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

// openGlobs turns each @(…) into $(…), because the parser does not look for
// quotes inside the first. It reports whether there was one.
func (d *draft) openGlobs(file *syntax.File) (found bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		if glob, ok := node.(*syntax.ExtGlob); ok {
			d.text[offset(glob.OpPos)], found = '$', true
		}
		return true
	})
	return found
}

// repair changes the draft where err points, and reports whether it could.
func (d *draft) repair(err error) bool {
	var at int
	if unknown, ok := errors.AsType[syntax.LangError](err); ok {
		at = offset(unknown.Pos)
	} else if invalid, ok := errors.AsType[syntax.ParseError](err); ok {
		if closer := missingCloser(invalid); closer != "" {
			d.text = append(d.text, closer...)
			return true
		}
		at = offset(invalid.Pos)
		if invalid.Text == "expansions not allowed in heredoc words" && d.blankDelimiter(at) {
			return true
		}
	} else {
		return false
	}
	at = min(at, len(d.text)-1)
	return d.hideConstructAround(at) || d.blankGrammarNear(at)
}

// missingCloser returns what ends the quote or here-document that err says is open.
func missingCloser(err syntax.ParseError) string {
	if quoted, ok := strings.CutPrefix(err.Text, "unclosed here-document "); ok {
		delimiter, _ := strconv.Unquote(quoted)
		return "\n\n" + delimiter + "\n"
	}
	if quoted, ok := strings.CutPrefix(err.Text, "reached EOF without closing quote "); ok {
		quote, _ := strconv.Unquote(quoted)
		return " " + quote // The space is for a backslash at the end to escape.
	}
	return ""
}

// blankDelimiter takes the $ out of <<$END, and out of the line that ends that here-document.
func (d *draft) blankDelimiter(at int) bool {
	length := bytes.IndexAny(d.text[at:], " \t\n;&|)\"")
	if length < 1 {
		return false
	}
	word := string(d.text[at : at+length])
	d.text = bytes.ReplaceAll(d.text, []byte(word+"\n"), []byte(string(filler)+word[1:]+"\n"))
	if bytes.HasSuffix(d.text, []byte(word)) {
		d.text[len(d.text)-length] = filler
	}
	d.text[at] = filler
	return true
}

// hideConstructAround blanks out the arithmetic, ${…} or `…` that holds the
// byte at. Their insides all have one context, so nothing is lost.
func (d *draft) hideConstructAround(at int) bool {
	upTo := func(length int) []byte { return d.text[:min(at+length, len(d.text))] }
	for _, c := range [...]struct {
		opening     string
		left, right byte
		context     Context
	}{{"${", '{', '}', Expansion}, {"$((", '(', ')', Arithmetic}, {"((", '(', ')', Arithmetic}, {"$[", '[', ']', Arithmetic}} {
		start := bytes.LastIndex(upTo(len(c.opening)), []byte(c.opening))
		if start < 0 {
			continue
		}
		if end := d.endOfBrackets(start, c.left, c.right); end > at {
			d.hide(start, end, c.context)
			return true
		}
	}
	if bytes.Count(upTo(0), []byte("`"))%2 == 1 {
		if length := bytes.IndexByte(d.text[at:], '`'); length >= 0 {
			d.hide(bytes.LastIndexByte(upTo(0), '`'), at+length+1, Backquotes)
			return true
		}
	}
	return false
}

// endOfBrackets returns the offset after the partner of the first left bracket
// from start on. Without a partner, that is beyond the end of the text.
func (d *draft) endOfBrackets(start int, left, right byte) int {
	open := 0
	for at := start; at < len(d.text); at++ {
		switch d.text[at] {
		case left:
			open++
		case right:
			open--
			if open == 0 {
				return at + 1
			}
		}
	}
	return len(d.text) + 1
}

func (d *draft) hide(start, end int, c Context) {
	for at := start; at < min(end, len(d.text)); at++ {
		d.text[at] = filler
	}
	d.hidden = append(d.hidden, region{Word{start + 1, end}, c})
}

var grammar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[][(){};&|<>!]|\b(if|then|elif|else|fi|for|select|while|until|do|done|case|esac|function|coproc|let|declare|typeset|local|export|readonly|nameref)\b`)
})

// blankGrammarNear removes the operator or keyword that is closest to at, which
// leaves the words around it as those of a simple command.
func (d *draft) blankGrammarNear(at int) bool {
	const reach = 200
	start := max(at-reach, 0)
	closest, distance := -1, reach
	for _, match := range grammar().FindAllIndex(d.text[start:min(at+reach, len(d.text))], -1) {
		first, last := start+match[0], start+match[1]-1
		if away := max(first-at, at-last); away < distance {
			closest, distance = first, away
		}
	}
	if closest < 0 {
		return false
	}
	if d.text[closest] == '(' { // Left alone, its partner would end a $(…) around it.
		if end := d.endOfBrackets(closest, '(', ')'); end <= len(d.text) {
			d.text[end-1] = filler
		}
	}
	d.text[closest] = filler
	return true
}
