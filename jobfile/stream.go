package jobfile

import (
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
		j := d.job()
		j.Uses = d.Resources.OneOfEach()
		lines := newLineReader(name, r)
		for first := true; lines.next(); first = false {
			if first {
				if found, ok := notCommands(lines.text); ok {
					found.at.line = lines.Number
					yield(job.Job{}, problemIn(name, lines.text, found))
					return
				}
			}
			if startsWithCronRule(lines.text) { // Variables, which are commands too, may come first.
				yield(job.Job{}, problemIn(name, lines.text, misreadCrontab(lines.Number, "a list of commands")))
				return
			}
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
			p := newParser(name, newSource(lines.text, lines.Number, ""))
			p.resources = d.Resources
			jobs, err := p.jsonLine(base, names)
			if err != nil {
				yield(job.Job{}, err)
				return
			}
			for _, j := range jobs {
				if !yield(j, nil) {
					return
				}
			}
		}
		if lines.err != nil {
			yield(job.Job{}, lines.err)
		}
	}
}

func (p *parser) jsonLine(base job.Job, names *nameIndex) ([]job.Job, error) {
	const advice = `write one object on each line, such as {"cmd": "make"}; a whole JSON jobfile takes --format yaml`
	root, err := p.parseJSON()
	if err != nil {
		p.jsonSyntax(err, advice)
		return nil, p.err()
	}
	if root.Kind != yaml.MappingNode && root.Style != yaml.DoubleQuotedStyle {
		p.fail(root, advice, "a line must be one JSON object")
		return nil, p.err()
	}
	draft := p.job(root, base)
	p.declare(draft, names)
	p.link(draft, names)
	if err := p.err(); err != nil {
		return nil, err
	}
	return draft.appendJobs(nil), nil
}

// lineReader passes over blank lines and comments.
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
	for {
		record, err := l.Next()
		l.text = strings.TrimRight(string(record), "\r\n")
		switch {
		case errors.Is(err, io.EOF):
			return false
		case errors.Is(err, records.ErrTooLong):
			return l.fail(err.Error(), "put so long a command in a script")
		case err != nil:
			l.err = fmt.Errorf("reading %s: %w", l.name, err)
			return false
		case strings.Contains(l.text, "\x00"):
			return l.fail("this line holds a NUL byte",
				"for NUL-separated items use taskq each -0; a file of commands must be UTF-8, or UTF-16 with a byte order mark")
		case l.Number == 1 && record[len(record)-1] != '\n' && strings.Contains(l.text, "\r"):
			return l.fail("the lines end in a bare carriage return", `convert them with tr '\r' '\n'`)
		case !isBlankOrComment(l.text):
			return true
		}
	}
}

func (l *lineReader) fail(message, hint string) bool {
	l.err = problemIn(l.name, l.text, problem{at: position{line: l.Number}, message: message, hint: hint})
	return false
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}
