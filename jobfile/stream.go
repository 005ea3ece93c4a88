package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/records"
)

// Lines yields a job for each line of r as it arrives, skipping blank lines
// and # comments. An error ends the sequence; name is the input's name in it.
func Lines(name string, r io.Reader, d Defaults) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		j, lines := d.bareJob(), newLineReader(name, r)
		for first := true; lines.next() && lines.isCommand(first); first = false {
			j.Cmd, j.Line = lines.text, lines.Number
			if !yield(j, nil) {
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
			p := newParser(name, newSource(lines.text, lines.Number, ""), d.Resources)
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
	for l.err == nil {
		record, err := l.Next()
		l.text = strings.TrimRight(string(record), "\r\n")
		switch {
		case errors.Is(err, io.EOF):
			return false
		case errors.Is(err, records.ErrTooLong):
			l.fail("put so long a command in a script", "%v", err)
		case err != nil:
			l.err = fmt.Errorf("reading %s: %w", l.name, err)
		case strings.Contains(l.text, "\x00"):
			l.fail("for NUL-separated items use taskq each -0; "+
				"a file of commands must be UTF-8, or UTF-16 with a byte order mark", "this line holds a NUL byte")
		case l.Number == 1 && record[len(record)-1] != '\n' && strings.Contains(l.text, "\r"):
			l.fail(`convert them with tr '\r' '\n'`, "the lines end in a bare carriage return")
		case !isBlankOrComment(l.text):
			return true
		}
	}
	return false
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
