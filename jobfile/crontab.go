package jobfile

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

// Crontab reads a user's crontab(5), with a named job for each rule. A job has a
// Dir only if the file sets HOME. The notes say what is not carried over.
func Crontab(name string, r io.Reader, d Defaults) (jobs []job.Job, notes []string, err error) {
	c := &crontab{name: name, base: d.job()}
	c.base.Uses = d.Resources.OneOfEach()
	c.lines = newLineReader(name, r)
	for size := 0; c.lines.next(); {
		size += len(c.lines.text)
		var err error
		if variable, value, ok := cutCronVariable(c.lines.text); ok {
			err = c.set(variable, value)
		} else {
			err = c.addRule()
		}
		switch {
		case err != nil:
			return nil, nil, err
		case size > largestFile || len(c.jobs) > mostJobs:
			return nil, nil, c.fail("split it", "the crontab is past the limit of 8 MiB or 200,000 jobs")
		}
	}
	if c.lines.err != nil {
		return nil, nil, c.lines.err
	}
	nameCronJobs(c.jobs)
	return c.jobs, c.notes, nil
}

// mostCronVariables bounds what each job carries.
const mostCronVariables = 200

type crontab struct {
	name  string
	lines *lineReader
	// base has the effect of the variables so far.
	base  job.Job
	jobs  []job.Job
	notes []string
}

func (c *crontab) fail(advice, format string, args ...any) error {
	return problemIn(c.name, c.lines.text, problem{at: position{line: c.lines.Number}, message: fmt.Sprintf(format, args...), hint: advice})
}

func (c *crontab) note(text string) {
	c.notes = append(c.notes, printable(fmt.Sprintf("%s:%d: %s", c.name, c.lines.Number, text)))
}

// cutCronVariable reads NAME = value. Quotes around either keep its blanks.
func cutCronVariable(line string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(line, "=")
	name = unquoted(strings.TrimSpace(name))
	return name, unquoted(strings.TrimSpace(value)), ok && isShellName(name)
}

func unquoted(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `"'`) {
		return text[1:last]
	}
	return text
}

func (c *crontab) set(variable, value string) error {
	switch variable {
	case "SHELL":
		c.base.Shell = value
	case "HOME":
		c.base.Dir = value
	case "CRON_TZ":
		c.base.TZ = value
		if _, err := schedule.New(schedule.Spec{TZ: value}); err != nil {
			return c.fail(hint.Of(err), "%.200v", err)
		}
	case "MAILTO":
		if value != "" {
			c.note("MAILTO is not carried over: taskq sends no mail, but a worker's --on-failure or --on-end command can")
		}
	case "RANDOM_DELAY":
		c.note("RANDOM_DELAY is not carried over: jobs start on time")
	}
	if refersTo(value, variable) || variable == "PATH" && strings.Contains(value, "$") {
		c.note("as in cron, the value of " + variable + " is not expanded")
	}
	c.base.Env = overlay(c.base.Env, []string{variable + "=" + value})
	if len(c.base.Env) > mostCronVariables {
		return c.fail("have the commands read them from a file", "the crontab is past the limit of %d variables", mostCronVariables)
	}
	return nil
}

func (c *crontab) addRule() error {
	rule, rest := cutCronRule(c.lines.text)
	command, input := cutCronInput(rest)
	switch first := firstWord(command); {
	case !strings.ContainsAny(rule[:1], "0123456789*@"):
		return c.fail("a line of a crontab is NAME=value, or five time fields and a command; a comment begins with #", "this is neither a variable nor a rule")
	case strings.EqualFold(rule, "@reboot"):
		c.note("@reboot is not carried over, so this line is left out: start its command from a systemd unit")
		return nil
	case first == "root":
		return c.fail("remove the user from each line: jobs run as the worker's user", "this is a system crontab, with a user before the command")
	case first == "":
		return c.fail("write five time fields and a command, as in: 30 2 * * * ./backup.sh", "this rule has no command")
	}
	if _, err := schedule.New(schedule.Spec{Cron: rule}); err != nil {
		return c.fail(hint.Of(err), "%.200v", err)
	}
	j := c.base
	j.Cron, j.Cmd, j.Name, j.Line = rule, command, programName(command), c.lines.Number
	if input != nil {
		if strings.HasSuffix(command, "+") || shell.Parse(command).Err != nil {
			c.note(`as in cron, the command ends at its first %, and the rest is its input; write \% for a percent sign`)
		}
		reader := append(strings.Fields(cmp.Or(j.Shell, shell.System)), "-c", command)
		j.Cmd = `printf '%s\n' ` + shell.Join(input) + " | " + shell.Join(reader)
		j.Shell = shell.System
	}
	if j.Shell == shell.System {
		j.Shell = ""
	}
	c.jobs = append(c.jobs, j)
	return nil
}

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return word
	}
	return ""
}

// cutCronRule returns a line's time fields, with one space between them, and the rest.
func cutCronRule(line string) (rule, rest string) {
	var fields []string
	for rest = strings.TrimSpace(line); rest != "" && len(fields) < 5; {
		field := firstWord(rest)
		fields, rest = append(fields, field), strings.TrimSpace(rest[len(field):])
		if fields[0][0] == '@' {
			break
		}
	}
	return strings.Join(fields, " "), rest
}

// cutCronInput splits a command at its first %. Each further one ends a line of
// the command's input, and \% is a percent sign.
func cutCronInput(text string) (command string, input []string) {
	var parts []string
	var part strings.Builder
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '%':
			parts = append(parts, part.String())
			part.Reset()
		case strings.HasPrefix(text[i:], `\%`):
			part.WriteByte('%')
			i++
		case strings.HasPrefix(text[i:], `\\`):
			part.WriteString(`\\`)
			i++
		default:
			part.WriteByte(text[i])
		}
	}
	if part.Len() > 0 || parts == nil {
		parts = append(parts, part.String())
	}
	if len(parts) > 1 {
		input = parts[1:]
	}
	return strings.TrimSpace(parts[0]), input
}

// startsWithCronRule recognises a crontab's line where a command is expected.
func startsWithCronRule(line string) bool {
	line = strings.TrimLeft(line, " \t")
	if line == "" || !strings.ContainsAny(line[:1], "0123456789*@") {
		return false
	}
	rule, command := cutCronRule(line)
	if command == "" {
		return false
	}
	_, err := schedule.New(schedule.Spec{Cron: rule})
	return err == nil || rule == "@reboot"
}

// misreadCrontab is the problem for a crontab that is read in another format.
func misreadCrontab(line int, expected string) problem {
	return problem{at: position{line: line}, message: "this is a crontab, not " + expected, hint: "add --format crontab"}
}
