package ci

import (
	"bytes"
	"strings"
	"unicode"
)

// command is a workflow command, if its name is one that the runner knows.
type command struct {
	name string // in lower case, as the runner ignores case
	data string
}

const addMask, stopCommands = "add-mask", "stop-commands"

// mayHoldCommand is a quick test that spares most text a reading line by line.
func mayHoldCommand(text []byte) bool {
	return bytes.Contains(text, []byte("::")) || bytes.Contains(text, []byte("##["))
}

// commandsIn returns what GitHub's runner may take for commands in text. To
// the runner, a carriage return ends a line too.
func commandsIn(text []byte) (commands []command) {
	if !mayHoldCommand(text) {
		return nil
	}
	for line := range bytes.FieldsFuncSeq(text, isLineEnd) {
		if c, ok := leadingCommand(line); ok {
			commands = append(commands, c)
		}
		if c, ok := bracketedCommand(line); ok {
			commands = append(commands, c)
		}
	}
	return commands
}

func isLineEnd(r rune) bool { return r == '\r' || r == '\n' }

// leadingCommand reads "::name properties::data", which only white space may precede.
func leadingCommand(line []byte) (command, bool) {
	rest, opened := bytes.CutPrefix(bytes.TrimLeftFunc(line, unicode.IsSpace), []byte("::"))
	if !opened {
		return command{}, false
	}
	return parseCommand(rest, "::")
}

// bracketedCommand reads the older form, "##[name properties]data", which may
// stand anywhere in a line.
func bracketedCommand(line []byte) (command, bool) {
	_, rest, opened := bytes.Cut(line, []byte("##["))
	if !opened {
		return command{}, false
	}
	return parseCommand(rest, "]", "%3B", ";", "%5D", "]")
}

func parseCommand(text []byte, closer string, ownEscapes ...string) (command, bool) {
	head, data, closed := strings.Cut(string(text), closer)
	name, _, _ := strings.Cut(head, " ")
	if strings.Contains(data, "%") {
		data = strings.NewReplacer(append(ownEscapes, "%0D", "\r", "%0A", "\n", "%25", "%")...).Replace(data)
	}
	return command{strings.ToLower(name), data}, closed && name != ""
}

// Defuse changes a line so that GitHub takes no part of it for a command.
func Defuse(line string) string {
	line = strings.ReplaceAll(line, "##[", "## [")
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		return strings.Replace(line, "::", ": :", 1)
	}
	return line
}

// Pause follows a log as the runner reads it, to know whether a stop-commands
// has turned commands off. The zero value is the start of a log.
type Pause struct {
	token string // what resumes commands; empty while they are on
	line  []byte // the start of a line whose end is still to come
}

// Follow takes the next text of the log, and reports whether a pause began in it.
func (p *Pause) Follow(text []byte) (began bool) {
	const longestCommand = 4 << 10
	before := p.token
	if first := bytes.IndexByte(text, '\n') + 1; first > 0 {
		last := bytes.LastIndexByte(text, '\n') + 1
		p.obey(append(p.line, text[:first]...))
		p.obey(text[first:last])
		p.line, text = p.line[:0], text[last:]
	}
	p.line = append(p.line, text[:min(len(text), longestCommand-len(p.line))]...)
	return p.token != "" && p.token != before
}

func (p *Pause) obey(lines []byte) {
	for _, c := range commandsIn(lines) {
		switch {
		case p.token == "" && c.name == stopCommands:
			p.token = c.data
		case strings.EqualFold(c.name, p.token):
			p.token = ""
		}
	}
}

// Around returns lines that hold commands so that they act even during a pause,
// which then goes on.
func (p *Pause) Around(lines string) string {
	if p.token == "" || !mayHoldCommand([]byte(lines)) {
		return lines
	}
	return "::" + p.token + "::\n" + lines + "::" + stopCommands + "::" + escapeData(p.token) + "\n"
}
