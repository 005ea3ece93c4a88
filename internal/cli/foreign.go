package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// foreignFlag is a flag of xargs or GNU parallel that taskq spells differently.
// It is refused, with a hint that shows the line in taskq's own words.
type foreignFlag struct {
	names      string
	takesValue bool
	advice     string
	// ours returns our flag for the value, as --long=value, or "" if none is needed.
	ours func(value string) string
}

func foreignFlags() []foreignFlag {
	renamed := func(long string) func(string) string {
		return func(value string) string { return long + "=" + value }
	}
	fixed := func(ours string) func(string) string { return func(string) string { return ours } }
	return []foreignFlag{
		{"P max-procs", true, "the number of jobs at a time is -j", renamed("--jobs")},
		{"L N max-args max-lines", true, "the number of items for a job is -n", renamed("--max-items")},
		{"pipepart pipe-part", false, "--pipe reads the parts of a regular file directly", fixed("--pipe")},
		{"block-size blocksize", true, "the size of a block is --block", renamed("--block")},
		{"recstart", true, "the start of a record's first line is --record-start", renamed("--record-start")},
		{"joblog", true, "the record of a run is --log", renamed("--log")},
		{"halt halt-on-error", true, "--fail-fast and --max-failures end a run early", translateHalt},
		{"delay", true, "--rate spaces the starts", translateDelay},
		{"bar eta progress", false, "a terminal gets a progress bar anyway", fixed("")},
		{"r no-run-if-empty", false, "with no items nothing runs anyway", fixed("")},
		{"will-cite no-notice", false, "there is no notice to turn off", fixed("")},
		{"t", false, "-v shows each job as it starts", fixed("--verbose")},
		{"resume-failed", false, "--resume runs the failed jobs again", fixed("--resume")},
		{"group", false, "that is a mode of --output", fixed("--output=group")},
		{"line-buffer lb", false, "that is a mode of --output", fixed("--output=lines")},
		{"u ungroup", false, "that is a mode of --output", fixed("--output=raw")},
	}
}

// withoutCounterpart returns the advice for a flag of xargs or parallel that no flag of each replaces, or "".
func withoutCounterpart(typed string) string {
	name := flagName(typed)
	if !strings.HasPrefix(typed, "--") {
		name = name[:min(1, len(name))] // The rest is its value.
	}
	for names, advice := range map[string]string{
		"m X xargs":               "-n N passes a fixed number of items to each job",
		"link xapply":             ":::+ in place of a later ::: pairs lists of equal length",
		"S sshlogin sshloginfile": "--remote runs the jobs on machines where you have started taskq worker",
		"nice":                    "put nice -n N before taskq",
		"d delimiter":             "items end at line ends, or with -0 at NUL",
		"i J":                     "write {} for the item, or give it another name with -I TEXT",
		"results res":             "--output-dir DIR keeps each job's output, in a layout of its own",
		"halt halt-on-error":      "--fail-fast stops all at the first failure, and --max-failures N starts no more",
	} {
		if slices.Contains(strings.Fields(names), name) {
			return "taskq has nothing that does the same; " + advice
		}
	}
	return ""
}

// noCounterpart is for a value that taskq cannot express. The flag then counts as unknown.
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
	case err == nil && when == "soon":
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

// translate is split for a line that may have other tools' flags, which it replaces with taskq's.
// The error is about the first of them, and nil if there is none.
func translate(command *cli.Command, args []string) (commandLine, error) {
	return translateSome(command, args, foreignFlagsOf(command))
}

func translateSome(command *cli.Command, args []string, foreign map[string]foreignFlag) (commandLine, error) {
	extended := &cli.Command{Name: command.Name, Flags: slices.Clone(command.Flags)}
	for name, f := range foreign {
		if f.takesValue {
			extended.Flags = append(extended.Flags, general.text(name, "`VALUE`"))
		} else {
			extended.Flags = append(extended.Flags, general.toggle(name, ""))
		}
	}
	line := split(extended, args)
	var flags []string
	var first, advice string
	for _, word := range line.flags {
		typed, value, _ := strings.Cut(word, "=")
		if f, isForeign := foreign[flagName(word)]; isForeign {
			if len(typed) == len("--x") {
				typed = typed[1:]
			}
			word, first, advice = f.ours(value), cmp.Or(first, typed), cmp.Or(advice, f.advice)
		}
		if word == noCounterpart {
			delete(foreign, flagName(typed))
			return translateSome(command, args, foreign)
		}
		if word != "" {
			flags = append(flags, word)
		}
	}
	byNumber := line.has("N")
	line.command, line.flags = command, flags
	if first == "" {
		return line, nil
	}
	if difference := differenceOf(line, byNumber); difference != "" {
		line.badFlag = cmp.Or(line.badFlag, first)
		return line, hint.Errorf(advice+", but the line would not do the same: "+difference, "unknown flag %s", first)
	}
	if byNumber && !line.has("pipe") && !line.has("plus") && line.mentions("{1", "{2") {
		line.flags = append(line.flags, "--plus")
	}
	return line, hint.Errorf(advice+": "+line.spell(), "unknown flag %s", first)
}

// differenceOf says why a line that was written for xargs or parallel has another result here, or
// returns "". byNumber is set for parallel's -N, which groups items as -n does.
func differenceOf(line commandLine, byNumber bool) string {
	replace, replaces := line.value("replace")
	size, groups := line.value("max-items")
	isWithinWord := func(operand string) bool { return operand != "{}" && strings.Contains(operand, "{}") }
	switch {
	case replaces && !line.mentions(replace):
		return "a command without " + replace + " gets the item appended"
	case size == "0":
		return "each job takes at least one item"
	case !groups || byNumber:
	case line.has("pipe"):
		return "with --pipe, -n counts the records of a block, and --record-lines the lines of a record"
	case !line.has("null") && !line.mentions(":::"):
		return `-n counts lines, and does not split them at blanks; for words, pipe them through tr -s ' \t' '\n'`
	case size != "1" && slices.ContainsFunc(line.operands, isWithinWord):
		return "with -n, a word that holds {} is repeated for each item"
	}
	return ""
}

// foreignFlagsOf returns, by name, the flags that the command has a counterpart for.
func foreignFlagsOf(command *cli.Command) map[string]foreignFlag {
	has := func(name string) bool { _, found := findFlag(command, name); return found }
	byName := map[string]foreignFlag{}
	for _, f := range foreignFlags() {
		if sample := f.ours("1"); has("jobs") && (sample == "" || has(flagName(sample))) {
			for name := range strings.FieldsSeq(f.names) {
				byName[name] = f
			}
		}
	}
	return byName
}
