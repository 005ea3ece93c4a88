package jobfile

import (
	"encoding/json"
	"strings"

	"github.com/taskq/taskq/internal/text/shell"
)

// notJobfile recognises another format in a file that could not be read as a jobfile.
func (p *parser) notJobfile() bool {
	number := p.nextRealLine(1)
	line, file := p.source.line(number), shell.Quote(p.name)
	found := problem{at: position{line: number}}
	switch rule := p.nextLineBesideVariables(number); {
	case startsWithCronRule(p.source.line(rule)):
		found.at.line, found.message, found.hint = rule, "this is a crontab, not a jobfile", crontabHint
	case strings.HasPrefix(line, "```"):
		found.message, found.hint = "this is a Markdown fence", "remove it, and the one at the end"
	case strings.HasPrefix(line, "//"):
		found.message, found.hint = "// does not start a comment in YAML or JSON", "remove the line, or start it with #"
	case isJSONJob(line) && isJSONJob(p.source.line(p.nextRealLine(number+1))):
		found.message, found.hint = "this is JSON Lines, not a jobfile", "use taskq run --format jsonl < "+file
	case line != "" && !startsJobfile(line) && !p.hasJobsKey():
		found.message = "this is a list of commands, not a jobfile"
		found.hint = "use taskq run < " + file + `, or start each line with "- "`
	default:
		return false
	}
	p.add(found)
	return true
}

func (p *parser) nextRealLine(number int) int {
	for number <= p.source.lastLine() && isBlankOrComment(p.source.line(number)) {
		number++
	}
	return number
}

func (p *parser) nextLineBesideVariables(number int) int {
	for {
		if _, _, isVariable := cutCronVariable(p.source.line(number)); !isVariable {
			return number
		}
		number = p.nextRealLine(number + 1)
	}
}

func (p *parser) hasJobsKey() bool {
	return strings.Contains("\n"+strings.ToLower(p.source.text), "\njobs:")
}

func isJSONJob(line string) bool {
	var job struct{ Jobs json.RawMessage }
	return strings.HasPrefix(strings.TrimSpace(line), "{") && json.Unmarshal([]byte(line), &job) == nil &&
		job.Jobs == nil
}

// startsJobfile reports whether line could begin a jobfile and, short of a
// very odd program name, no list of commands.
func startsJobfile(line string) bool {
	line = strings.TrimSpace(line) + " "
	for _, start := range [...]string{"---", "- ", "-\t", "%YAML", `{"`, `["`, "[{", "{jobs:", `"jobs":`, `{ "jobs"`} {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	key, rest := cutWhile(line, isWordCharacter)
	isKey := key != "" && (strings.HasPrefix(line[len(key):], ": ") || strings.HasPrefix(line[len(key):], ":\t") ||
		keyName(key) == "jobs" && strings.HasPrefix(rest, ":"))
	return isKey || line == "{ " || line == "[ "
}
