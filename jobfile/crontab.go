package jobfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/shell"
)

const crontabHint = "add --format crontab"

// mostCronVariables bounds what each job carries.
const mostCronVariables = 200

// Crontab reads a user's crontab(5), with a named job for each rule. A job has a
// Dir only if the file sets HOME. The notes say what is not carried over.
func Crontab(name string, r io.Reader, d Defaults) (jobs []job.Job, notes []string, err error) {
	c := &crontab{lineReader: newLineReader(name, r), base: d.bareJob()}
	for size := 0; c.next(); {
		if variable, value, ok := cutCronVariable(c.text); ok {
			c.set(variable, value)
		} else {
			c.addRule()
		}
		size += len(c.text)
		if size > largestFile || len(c.jobs) > mostJobs {
			c.fail("split it", "the crontab is past the limit of 8 MiB or 200,000 jobs")
		}
	}
	if c.err != nil {
		return nil, nil, c.err
	}
	nameCronJobs(c.jobs)
	return c.jobs, c.notes, nil
}

type crontab struct {
	*lineReader
	// base has the effect of the variables so far.
	base  job.Job
	jobs  []job.Job
	notes []string
}

func (c *crontab) note(text string) {
	c.notes = append(c.notes, printable(fmt.Sprintf("%s:%d: %s", c.name, c.Number, text)))
}

func (c *crontab) checkSchedule(spec schedule.Spec) {
	if _, err := schedule.New(spec); err != nil {
		c.fail(hint.Of(err), "%.200v", err)
	}
}

func (c *crontab) set(variable, value string) {
	switch variable {
	case "SHELL":
		c.base.Shell = value
	case "HOME":
		c.base.Dir = value
	case "CRON_TZ":
		c.base.TZ = value
		c.checkSchedule(schedule.Spec{TZ: value})
	case "MAILTO":
		if value != "" {
			c.note("MAILTO is not carried over: taskq sends no mail, " +
				"but a worker's --on-failure or --on-end command can")
		}
	case "RANDOM_DELAY":
		c.note("RANDOM_DELAY is not carried over: jobs start on time")
	}
	if wantsExpansion(variable, value) {
		c.note("as in cron, the value of " + variable + " is not expanded")
	}
	c.base.Env = overlay(c.base.Env, []string{variable + "=" + value})
	if len(c.base.Env) > mostCronVariables {
		c.fail("have the commands read them from a file",
			"the crontab is past the limit of %d variables", mostCronVariables)
	}
}

// addRule drops cronie's leading - and its -n, which only say what is logged and mailed.
func (c *crontab) addRule() {
	rule, rest := cutCronRule(strings.TrimPrefix(strings.TrimSpace(c.text), "-"))
	if firstWord(rest) == "-n" {
		rest = rest[len("-n"):]
	}
	command, input := cutCronInput(rest)
	switch first := firstWord(command); {
	case rule == "" || !strings.ContainsAny(rule[:1], "0123456789*@~"):
		c.fail("a line of a crontab is NAME=value, or five time fields and a command; a comment begins with #",
			"this is neither a variable nor a rule")
	case strings.EqualFold(rule, "@reboot"):
		c.fail("leave this line to cron, and pass the rest through grep -v @reboot", "taskq has no @reboot")
	case first == "":
		c.fail("write five time fields and a command, as in: 30 2 * * * ./backup.sh", "this rule has no command")
	case first[0] == '-':
		c.fail("remove it", "taskq has no option %.20s for a line of a crontab", first)
	case schedule.IsField(first):
		c.fail("remove the seconds at the start, or the year at the end", "this rule has more than five time fields")
	case c.startsWithUser(command):
		c.fail("remove the user from each line, as jobs run as the worker's user; if it is a program, write its path",
			"this is a system crontab, with the user %.60q before the command", first)
	case len(input) > 0 && (strings.HasSuffix(command, "+") || shell.Parse(command).Err != nil):
		c.fail(`write \% for a percent sign`, "as in cron, the first %% ends this command, which is then not whole")
	default:
		rule = schedule.Choose(rule, command)
		c.checkSchedule(schedule.Spec{Cron: rule})
		c.addJob(rule, command, input)
	}
}

// startsWithUser is true of root, and of a word that is no program but stands before one.
func (c *crontab) startsWithUser(command string) bool {
	path := os.Getenv("PATH")
	if own, isSet := new(c.base.Process()).LookupEnv("PATH"); isSet {
		path += ":" + own
	}
	isProgram := func(word string) bool {
		return strings.Contains(word, "/") && isExecutable(word) || shell.PlainWords(word) == nil ||
			slices.ContainsFunc(filepath.SplitList(path),
				func(dir string) bool { return isExecutable(dir + "/" + word) })
	}
	words := strings.Fields(command)
	if words[0] == "root" || len(words) < 2 || strings.Contains(words[0], "/") || isProgram(words[0]) {
		return words[0] == "root"
	}
	_, err := user.Lookup(words[0])
	isCommand := words[1] == "cd" || shell.PlainWords(words[1]) != nil && isProgram(words[1])
	return isCommand || err == nil && words[1][0] != '-'
}

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

func (c *crontab) addJob(rule, command string, input []string) {
	j := c.base
	j.Cron, j.Cmd, j.Name, j.Line = rule, command, programName(command), c.Number
	if len(input) > 0 {
		reader := append(strings.Fields(cmp.Or(j.Shell, shell.System)), "-c", command)
		j.Cmd = `printf '%s\n' ` + shell.Join(input) + " | " + shell.Join(reader)
	}
	if len(input) > 0 || j.Shell == shell.System {
		j.Shell = ""
	}
	c.jobs = append(c.jobs, j)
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

var cronEscapes = strings.NewReplacer(`\\`, `\\`, `\%`, "%", "%", "\n")

// cutCronInput splits a command at its first %. Each further one ends a line of
// the command's input, and \% is a percent sign.
func cutCronInput(text string) (command string, input []string) {
	parts := strings.Split(cronEscapes.Replace(text), "\n")
	if last := len(parts) - 1; last > 0 && parts[last] == "" {
		parts = parts[:last]
	}
	return strings.TrimSpace(parts[0]), parts[1:]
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

// programName is a word by which to know a command: its first program but for cd and the like.
func programName(command string) string {
	for simple := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";&|()", r) }) {
		words := slices.DeleteFunc(strings.Fields(simple),
			func(word string) bool { return strings.Contains(word, "=") })
		if len(words) == 0 || slices.Contains([]string{"cd", "test", "[", ".", "source", "sleep"}, words[0]) {
			continue
		}
		program := path.Base(strings.Trim(words[0], `"'`))
		name, _ := cutWhile(program, func(r rune) bool { return isShellCharacter(r) || r == '-' })
		return cmp.Or(fmt.Sprintf("%.30s", strings.TrimLeft(name, "-")), "cron")
	}
	return "cron"
}

// nameCronJobs adds to each job's name a digest of its own line, so that its place
// in the file does not count. Lines that are alike are told apart by their variables.
func nameCronJobs(jobs []job.Job) {
	digest := func(parts ...string) string {
		sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
		return fmt.Sprintf("-%x", sum[:4])
	}
	alike := map[string]int{}
	for i := range jobs {
		jobs[i].Name += digest(jobs[i].Cron, jobs[i].Cmd)
		alike[jobs[i].Name]++
	}
	copies := map[string]int{}
	for i := range jobs {
		j := &jobs[i]
		if alike[j.Name] == 1 {
			continue
		}
		j.Name += digest(slices.Sorted(slices.Values(j.Env))...)
		copies[j.Name]++
		if n := copies[j.Name]; n > 1 {
			j.Name += fmt.Sprint("-", n)
		}
	}
}
