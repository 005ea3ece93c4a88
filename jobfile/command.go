package jobfile

import (
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/text/shell"
)

const (
	quoteHint = "quote the whole value, or put it on the next line after |"
	blockHint = "put the command on the lines after |, which keeps line breaks"
	quoted    = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle
	block     = yaml.LiteralStyle | yaml.FoldedStyle
)

// command reads shell text, and refuses it if YAML took any of it for its own syntax.
func (p *parser) command(e entry) string {
	n := e.value
	if n.Kind != yaml.ScalarNode && p.isJSON {
		p.fail(n, `a command is one string, such as "ls -l"`, "this command is %s", kindName(n))
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		hint := quoteHint
		if n.Kind == yaml.SequenceNode && n.Style&yaml.FlowStyle == 0 {
			hint = "a command is one string; for several, write one on each line after |"
		}
		p.fail(n, hint, "YAML reads this command as %s", kindName(n))
		return ""
	}
	cmd, ok := p.text(e)
	switch {
	case !ok:
	case strings.TrimSpace(cmd) == "" || isNull(n):
		advice := "write a command or remove this"
		if !p.isJSON {
			advice += "; one that starts with # is a comment to YAML"
		}
		p.fail(e.key, advice, "%s is empty", e.name)
	case !p.isJSON && !p.checkedBefore(n):
		p.checkComment(n)
		p.checkFolds(n)
		p.checkBlock(n)
	}
	return cmd
}

// checkedBefore keeps aliases from having one long command scanned again and again.
func (p *parser) checkedBefore(n *yaml.Node) bool {
	const long = 100
	before := p.longCommands[n]
	if len(n.Value) >= long {
		remember(&p.longCommands, n, true)
	}
	return before
}

// checkBareCommand looks at a job that is only a string for what was meant as YAML.
func (p *parser) checkBareCommand(n *yaml.Node) {
	if n.Kind != yaml.ScalarNode || n.Style != 0 || p.isJSON {
		return
	}
	if key, rest, found := strings.Cut(n.Value, ":"); found && isReserved(key) {
		p.fail(n, "put a space after the colon: "+key+": "+shorten(rest, 60), "YAML reads this key as a command")
	}
	after, ok := strings.CutPrefix(p.afterAnchor(n), n.Value+",")
	if ok && strings.Contains(n.Value, " ") && after != "" && !strings.ContainsAny(after[:1], " \t\r\n]") {
		p.fail(n, "quote the command, or put a space after a comma that separates jobs",
			"inside […] YAML ends this command at the comma")
	}
}

// checkComment refuses a trailing comment that a shell would not take for one.
func (p *parser) checkComment(n *yaml.Node) {
	text := p.afterAnchor(n)
	switch {
	case n.Style&quoted != 0 && strings.ContainsAny(text[:1], `"'`):
		if strings.HasPrefix(text[quotedLength(text):], "#") {
			p.fail(n, quoteHint, "YAML drops the # after the closing quote, and the rest of the line")
		}
	case n.Style == 0:
		after := strings.TrimLeft(skipPlain(text, n.Value), " \t")
		if strings.HasPrefix(after, "#") && !commentCanFollow(n.Value) {
			comment := after[:strings.IndexAny(after[:min(len(after), 60)]+"\n", lineBreaks)]
			p.fail(n, quoteHint, "YAML drops %q as a comment, but to a shell it is part of the command", comment)
		}
	}
}

// skipPlain returns the source after a plain value, which may span lines.
func skipPlain(text, value string) string {
	if rest, ok := strings.CutPrefix(text, value); ok {
		return rest
	}
	for word := range strings.FieldsSeq(value) {
		_, text, _ = strings.Cut(text, word)
	}
	return text
}

// commentCanFollow reports whether a shell would take " #" after script for a
// comment. It is true of a script that cannot be read.
func commentCanFollow(script string) bool {
	if !strings.ContainsAny(script, "'\"`\\{([<") { // Nothing is opened, so the costly scan is not needed.
		return true
	}
	return shell.Parse(script).CommentCanFollow()
}

// checkFolds looks at each place where YAML made one line of two.
func (p *parser) checkFolds(n *yaml.Node) {
	if n.Style&yaml.LiteralStyle != 0 || strings.HasPrefix(p.afterAnchor(n), n.Value) {
		return
	}
	// The scan is costly, so each case asks for it last.
	script := sync.OnceValue(func() *shell.Script { return shell.Parse(n.Value) })
	hasHash := strings.Contains(n.Value, "#")
	for _, f := range p.folds(n) {
		at := position{f.line, f.indent + 1}
		switch before := n.Value[:f.offset]; {
		case strings.HasSuffix(before, `\`) && script().ContextAt(f.offset) == shell.Escaped:
			p.failAt(at, blockHint, `YAML joins this line to the one above, so the \ there escapes a space`)
		case n.Style == yaml.FoldedStyle && hasHash && script().ContextAt(f.offset) == shell.Comment:
			p.failAt(at, blockHint, "YAML joins this line to the comment above")
		case n.Style == 0 && (f.text == "-" || strings.HasPrefix(f.text, "- ")):
			p.failAt(at, "line the dash up with the one above; if it is part of the command, use | or quotes",
				"this list item is indented into the command above it")
		case n.Style == 0 && startsWithKey(f.text):
			p.failAt(at, "line it up with the job's other keys, with a space after the colon",
				"this key is indented into the command above it")
		case n.Style == 0 && f.indent == n.Column-1 && p.startsLine(n) && !continues(before, f.text) &&
			script().ContextAt(f.offset) == shell.Bare:
			p.failAt(at, blockHint+", or after > to join them",
				"YAML joins this line to the one above, as more arguments")
		default:
			continue
		}
		return
	}
}

// fold is a line of source that YAML joined to the one before with a space.
type fold struct {
	line, indent int
	text         string
	// offset is where that space is in the value.
	offset int
}

// folds matches a value with its source, line by line, as far as they agree.
func (p *parser) folds(n *yaml.Node) []fold {
	var folds []fold
	rest := n.Value
	if n.Style&block == 0 {
		first := strings.TrimRight(p.source.restOfLine(positionOf(n)), " \t")
		first = first[min(len(p.source.from(positionOf(n)))-len(p.afterAnchor(n)), len(first)):]
		if n.Style&quoted != 0 && first != "" {
			first = first[1:]
		}
		if !strings.HasPrefix(rest, first) {
			return nil
		}
		rest = rest[len(first):]
	}
	for number := n.Line + 1; rest != "" && number <= p.source.lastLine(); number++ {
		line := p.source.line(number)
		text := strings.Trim(line, " \t")
		if text == "" {
			continue
		}
		next := strings.TrimLeft(rest, " \t\n")
		if gap := rest[:len(rest)-len(next)]; gap != "" && next != "" && len(rest) < len(n.Value) &&
			!strings.Contains(gap, "\n") {
			folds = append(folds, fold{number, strings.Index(line, text), text, len(n.Value) - len(rest)})
		}
		if !strings.HasPrefix(next, text) {
			break
		}
		rest = next[len(text):]
	}
	return folds
}

func (p *parser) startsLine(n *yaml.Node) bool {
	return len(strings.TrimLeft(p.source.line(n.Line), " ")) == len(p.source.restOfLine(positionOf(n)))
}

// continues reports whether two lines are plainly one command.
func continues(before, line string) bool {
	return strings.ContainsAny(before[len(before)-1:], "&|;") || strings.ContainsAny(line[:1], "-&|<>")
}

func startsWithKey(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && isReserved(key) && !strings.Contains(key, " ")
}

// checkBlock refuses a list item or a key where a block has a command.
func (p *parser) checkBlock(n *yaml.Node) {
	if n.Style&block == 0 || !mayHoldYAML(n.Value) {
		return
	}
	for _, command := range shell.Parse(n.Value).Commands {
		if len(command.Words) < 2 || len(command.Assignments) > 0 {
			continue
		}
		first := command.Words[0]
		if !isDashOrKey(first.Text) {
			continue
		}
		at := positionOf(n)
		if n.Style&yaml.LiteralStyle != 0 {
			at = position{line: n.Line + 1 + strings.Count(n.Value[:first.Start], "\n")}
		}
		p.failAt(at, "indent it less than the command's lines",
			"this list item or key is indented into the command above it")
		return
	}
}

// mayHoldYAML is a quick test that saves the scan for most scripts.
func mayHoldYAML(script string) bool {
	if !strings.Contains(script, "- ") && !strings.Contains(script, ": ") {
		return false
	}
	for word := range strings.FieldsFuncSeq(script,
		func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>`", r) }) {
		if isDashOrKey(word) {
			return true
		}
	}
	return false
}

func isDashOrKey(word string) bool {
	return word == "-" || strings.HasSuffix(word, ":") && startsWithKey(word)
}
