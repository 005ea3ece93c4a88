package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/text/phrase"
)

// foreignFlag is a flag of xargs or GNU parallel that taskq spells differently.
// It is refused, with a hint that shows the line in taskq's own words.
type foreignFlag struct {
	names      []string
	takesValue bool
	advice     string
	// ours returns our flag for the value, as --long=value, or "" if none is needed.
	ours func(value string) string
}

func foreignFlags() []foreignFlag {
	renamed := func(long string) func(string) string { return func(value string) string { return long + "=" + value } }
	fixed := func(ours string) func(string) string { return func(string) string { return ours } }
	return []foreignFlag{
		{[]string{"P", "max-procs"}, true, "the number of jobs at a time is -j", renamed("--jobs")},
		{[]string{"L", "N", "max-args", "max-lines"}, true, "the number of items for a job is -n", renamed("--max-items")},
		{[]string{"results", "res"}, true, "--output-dir keeps each job's output in files", renamed("--output-dir")},
		{[]string{"pipepart", "pipe-part"}, false, "--pipe reads the parts of a regular file directly", fixed("--pipe")},
		{[]string{"block-size", "blocksize"}, true, "the size of a block is --block", renamed("--block")},
		{[]string{"recstart"}, true, "the start of a record's first line is --record-start", renamed("--record-start")},
		{[]string{"joblog"}, true, "the record of a run is --log", renamed("--log")},
		{[]string{"halt", "halt-on-error"}, true, "--fail-fast and --max-failures end a run early", translateHalt},
		{[]string{"delay"}, true, "--rate spaces the starts", translateDelay},
		{[]string{"bar", "eta", "progress"}, false, "a terminal gets a progress bar anyway", fixed("")},
		{[]string{"r", "no-run-if-empty"}, false, "with no items nothing runs anyway", fixed("")},
		{[]string{"will-cite", "no-notice"}, false, "there is no notice to turn off", fixed("")},
		{[]string{"t"}, false, "-v shows each job as it starts", fixed("--verbose")},
		{[]string{"resume-failed"}, false, "--resume runs the failed jobs again", fixed("--resume")},
		{[]string{"group"}, false, "that is a mode of --output", fixed("--output=group")},
		{[]string{"line-buffer", "lb"}, false, "that is a mode of --output", fixed("--output=lines")},
		{[]string{"u", "ungroup"}, false, "that is a mode of --output", fixed("--output=raw")},
	}
}

// noCounterpart names no flag, so the hint offers no line that would do something else.
const noCounterpart = "--"

func translateHalt(rule string) string {
	when, failures, _ := strings.Cut(rule, ",fail=")
	_, err := strconv.Atoi(failures)
	switch {
	case rule == "0" || rule == "never":
		return ""
	case rule == "1":
		return "--max-failures=1"
	case rule == "2" || when == "now" && failures == "1":
		return "--fail-fast"
	case err == nil:
		return "--max-failures=" + failures
	}
	return noCounterpart
}

func translateDelay(delay string) string {
	if _, err := strconv.ParseFloat(delay, 64); err == nil {
		delay += "s"
	}
	if _, err := phrase.ParseRate("1/" + delay); err != nil {
		return noCounterpart
	}
	return "--rate=1/" + delay
}

// readForeign reads arg as another tool's flag, if it is one that the command has
// a counterpart for. It adds that to the line, and returns the arguments left.
func (c *command) readForeign(line *commandLine, arg string, rest []string) (_ []string, known bool) {
	typed, value, hasValue := strings.Cut(arg, "=")
	if arg[1] != '-' && len(arg) > len("-x") {
		typed, value, hasValue = arg[:2], arg[2:], true
	}
	all := foreignFlags()
	i := slices.IndexFunc(all, func(f foreignFlag) bool { return slices.Contains(f.names, strings.TrimLeft(typed, "-")) })
	if _, runsJobs := c.findFlag("jobs"); i < 0 || !runsJobs {
		return nil, false
	}
	switch f := all[i]; {
	case f.takesValue && !hasValue && len(rest) == 0:
		return nil, false
	case f.takesValue && !hasValue:
		value, rest = rest[0], rest[1:]
	case !f.takesValue && hasValue:
		rest = append([]string{"-" + value}, rest...)
	}
	if ours := all[i].ours(value); ours != "" {
		if _, has := c.findFlag(longName(ours)); !has {
			return nil, false
		}
		line.flags = append(line.flags, ours)
	}
	if line.foreign == "" {
		line.foreign, line.advice = typed, all[i].advice
	}
	return rest, true
}
