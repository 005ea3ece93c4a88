package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/records"
	"github.com/taskq/taskq/internal/text/shell"
)

// Lines yields a job for each line of r as it arrives, skipping blank lines
// and # comments. An error ends the sequence; name is the input's name in it.
func Lines(name string, r io.Reader, d Defaults) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		j, lines := d.bareJob(), newLineReader(name, r)
		isShell := d.Shell == "" || slices.ContainsFunc(strings.Fields(d.Shell), shell.IsPOSIX)
		for first := true; lines.next() && lines.isCommand(first); first = false {
			j.Cmd, j.Line = lines.text, lines.Number
			if isShell {
				j.Cmd = lines.wholeCommand()
			}
			if lines.err == nil && !yield(j, nil) {
				return
			}
		}
		if lines.err != nil {
			yield(job.Job{}, lines.err)
		}
	}
}

// JSONLines is like Lines for lines that are JSON objects with a jobfile's
// keys. A job may need earlier jobs only.
func JSONLines(name string, r io.Reader, d Defaults) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		base, names := d.job(), &nameIndex{targets: map[string]target{}, streamed: true}
		lines := newLineReader(name, r)
		for lines.next() {
			p := newParser(name, newSource(lines.text, lines.Number, ""), d)
			p.isStream = true
			for _, j := range p.jsonLine(base, names) {
				if !yield(j, nil) {
					return
				}
			}
			lines.err = p.err()
		}
		if lines.err != nil {
			yield(job.Job{}, lines.err)
		}
	}
}

// jsonLine returns no job if the line has a problem.
func (p *parser) jsonLine(base job.Job, names *nameIndex) []job.Job {
	const advice = `write one object on each line, such as {"cmd": "make"}; a whole JSON jobfile takes --format yaml`
	switch root, err := p.parseJSON(); {
	case err != nil:
		p.jsonSyntax(err, advice)
	case root.Kind != yaml.MappingNode && root.Style != yaml.DoubleQuotedStyle:
		p.fail(root, advice, "a line must be one JSON object")
	default:
		d := p.job(root, base)
		p.declare(d, names)
		p.link(d, names)
		if len(p.list) == 0 {
			return d.appendJobs(nil)
		}
	}
	return nil
}

// lineReader passes over blank lines and comments, and stops at the first error.
type lineReader struct {
	*records.Reader
	name string
	text string
	err  error
}

func newLineReader(name string, r io.Reader) *lineReader {
	return &lineReader{Reader: records.NewReader(records.Text(r), '\n'), name: name}
}

func (l *lineReader) next() bool {
	for l.nextLine() {
		if !isBlankOrComment(l.text) {
			return true
		}
	}
	return false
}

func (l *lineReader) nextLine() bool {
	if l.err != nil {
		return false
	}
	record, err := l.Next()
	if errors.Is(err, io.EOF) {
		return false
	}
	l.text = strings.TrimRight(string(record), "\r\n")
	switch {
	case errors.Is(err, records.ErrTooLong):
		l.fail(scriptHint, "%v", err)
	case err != nil:
		l.err = fmt.Errorf("reading %s: %w", l.name, err)
	case strings.Contains(l.text, "\x00"):
		l.fail("for NUL-separated items use taskq each -0; "+
			"a file of commands must be UTF-8, or UTF-16 with a byte order mark", "this line holds a NUL byte")
	case l.Number == 1 && record[len(record)-1] != '\n' && strings.Contains(l.text, "\r"):
		l.fail(`convert them with tr '\r' '\n'`, "the lines end in a bare carriage return")
	}
	return l.err == nil
}

const scriptHint = "put so long a command in a script"

// wholeCommand returns the current line, joined with those in which a shell would have it go on.
func (l *lineReader) wholeCommand() string {
	if !goesOn(l.text) {
		return l.checkClosed(l.text)
	}
	lines, size := []string{l.text}, len(l.text)
	for more := true; more; {
		escaped := strings.HasSuffix(lines[len(lines)-1], `\`)
		if escaped && !l.nextLine() || !escaped && !l.next() {
			l.fail("finish the command, or remove the end of this line", "the input ends in the middle of a command")
			return ""
		}
		lines, size, more = append(lines, l.text), size+len(l.text), goesOn(l.text)
		if size > records.Longest {
			l.fail(scriptHint, "this command is longer than the limit of 1 MiB")
		}
	}
	// It becomes one line, since a command of several would stop at its first failure.
	script, offset := shell.Parse(strings.Join(lines, "\n")), 0
	for i, line := range lines[:len(lines)-1] {
		offset += len(line) + 1
		switch joined, escaped := strings.CutSuffix(line, `\`); {
		case script.ContextAt(offset-1) == shell.SingleQuotes:
			lines[i] += "\n"
		case escaped:
			lines[i] = joined
		default:
			lines[i] += " "
		}
	}
	return l.checkClosed(strings.Join(lines, ""))
}

// goesOn reports whether a line ends in a backslash, a pipe or &&, outside a comment.
func goesOn(line string) bool {
	escapes := func(text string) bool { return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1 }
	end := strings.TrimRight(line, " \t")
	inOperator := strings.HasSuffix(end, "&&") || strings.HasSuffix(end, "|") && !escapes(end[:len(end)-1])
	if !inOperator && !escapes(line) {
		return false
	}
	return !strings.Contains(line, "#") || shell.Parse(line).ContextAt(len(line)) != shell.Comment
}

// checkClosed fails on the first line of a loop, an if or a here-document, whose body would run as jobs.
func (l *lineReader) checkClosed(command string) string {
	end := strings.TrimRight(command, " \t")
	last := end[strings.LastIndexAny(end, " \t;")+1:]
	opens := (last == "do" || last == "then" || last == "{") && shell.Parse(command).Err != nil
	if at := strings.Index(command, "<<"); at >= 0 && !strings.HasPrefix(command[at:], "<<<") {
		opens = opens || shell.Parse(command).ContextAt(at) == shell.Bare
	}
	switch {
	case opens:
		l.fail("write it on one line, or run it as a script", "this command goes on past its line")
	case last == `\` && goesOn(end):
		l.fail("remove the blanks", `blanks after the \ keep this command from going on in the next line`)
	}
	return command
}

// isCommand fails on a line of another format.
func (l *lineReader) isCommand(first bool) bool {
	switch {
	case first && isJSONJob(l.text):
		l.fail("for one job on each line, use taskq run --format jsonl", "this is JSON, not a command")
	case first && startsJobfile(l.text):
		l.fail("use taskq run FILE, or taskq run --format yaml to read it from stdin",
			"this is a jobfile, not a list of commands")
	case startsWithCronRule(l.text): // Variables, which are commands too, may come first.
		l.fail(crontabHint, "this is a crontab, not a list of commands")
	}
	return l.err == nil
}

// fail ends the input with a problem on the current line, unless it has one.
func (l *lineReader) fail(advice, format string, args ...any) {
	found := problem{at: position{line: l.Number}, message: fmt.Sprintf(format, args...), hint: advice}
	l.err = cmp.Or(l.err, problemIn(l.name, l.text, found))
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}
