package cli

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/cli/manual"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/input/each"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/jobfile"
)

func eachCommand() command {
	return command{manual.Command{
		Name:     "each",
		Summary:  "run a command once for each input item",
		Synopsis: "taskq each [flags] COMMAND [ARG...] [::: ITEM...] [:::: FILE...]",
		Description: `Makes a job of each ITEM, or line of stdin or FILE; none is parsed as shell.
Several lists give every combination; :::+ and ::::+ pair them instead.
Several operands are a program and its arguments; one is a shell command.
With --pipe, each job reads a block of the input, and output keeps its order.

Placeholders (with none, the item is appended):
  {}   the item            {/}   its base name   {#}  the job's number
  {.}  less its extension  {/.}  its stem        {%}  its slot
  {1}  a list or column    {//}  its directory
  With --plus: {..} {+.} {%suffix} {#prefix} {/from/to} {:-default} {slot-1}

Examples:
  find . -name '*.log' -print0 | taskq each -0 -j 8 gzip -9 {}
  taskq each 'convert {} {.}.png' ::: *.jpg
  taskq each --csv --header ./align.sh {sample} {reads} < samples.csv
  taskq each --pipe gzip < big > big.gz`,
		Flags: slices.Concat([]flag{
			{Long: "arg-file", Short: "a", Placeholder: "FILE", Takes: manual.File, Repeatable: true, Usage: "read a list of items from FILE"},
			{Long: "null", Short: "0", Usage: "items end with NUL, as from find -print0"},
			{Long: "max-items", Short: "n", Placeholder: "N", Usage: "pass up to N items to a job"},
			{Long: "csv", Usage: "split items at commas into {1}, {2}, ..."},
			{Long: "tsv", Usage: "split items at tabs into {1}, {2}, ..."},
			{Long: "colsep", Placeholder: "PATTERN", Usage: "split items at PATTERN, with no quoting; with --csv, the separator"},
			{Long: "header", Usage: "the first row names the columns, for {column}"},
			{Long: "replace", Short: "I", Placeholder: "TEXT", Usage: "use TEXT for the item, which frees a literal {}"},
			{Long: "plus", Usage: "turn on further placeholders; with -n, {1} to {N} are a job's items"},
			{Long: "inputs", Placeholder: "PATH", Repeatable: true, Usage: "skip an item while PATH, such as {}, has not changed since it succeeded"},
			{Long: "outputs", Placeholder: "PATH", Repeatable: true, Usage: "each job makes PATH, such as {.}.opus"},
		}, pipeFlags(), runFlags()),
		Operands: manual.Operands{Most: manual.Many, Takes: manual.Program},
	}, func(c *invocation) error {
		return runJobs(c, c.request(func(d jobfile.Defaults) (*input.Input, error) { return inputOfEach(c, d) }))
	}}
}

func inputOfEach(c *invocation, defaults jobfile.Defaults) (*input.Input, error) {
	maxItems := c.count("max-items")
	if maxItems != nil && *maxItems == 0 {
		c.reject("max-items", "for example -n 100", errors.New("a job takes at least one item"))
	}
	if c.given("colsep") && c.text("colsep") == "" {
		c.reject("colsep", `for example --colsep '\t'`, errors.New("the pattern is empty"))
	}
	pipe := c.pipe()
	if c.err != nil {
		return nil, c.err
	}
	// Taken as an item, this one flag would do the very thing that it is to prevent.
	operands := c.operands
	if lists := slices.IndexFunc(operands, each.IsListMark); lists >= 0 && slices.Contains(operands[lists:], "--dry-run") {
		return nil, hint.Errorf("put taskq's flags before the command; to pass it as an item, pipe the items in", "--dry-run stands among the items")
	}
	source, err := each.New(each.Options{
		Operands: operands, Defaults: defaults, MaxItems: valueOr(maxItems, 0), Replace: c.text("replace"),
		Null: c.isOn("null"), CSV: c.isOn("csv"), TSV: c.isOn("tsv"), Header: c.isOn("header"),
		Files: c.list("arg-file"), ColumnSeparator: c.text("colsep"), Plus: c.isOn("plus"),
		Inputs: c.list("inputs"), Outputs: c.list("outputs"),
		Pipe: pipe, OutputDir: c.text("output-dir"), IsFlag: c.command.isFlag, Warn: c.warnings.Warn,
	})
	if err != nil {
		return nil, err
	}
	if pipe != nil {
		return inputOfPipe(source)
	}
	if c.isOn("transfer") && !c.given("inputs") && !c.given("outputs") {
		c.warnings.Warn(hint.Errorf("name them, as in --inputs {} --outputs {}.gz", "--transfer has no files to send or bring back, so each job runs in an empty directory"))
	}
	if source.ReadsStdin() && stdinIsTerminal() {
		advice := "pipe them in, one a line, or list them: `taskq each gzip ::: *.log`"
		if slices.ContainsFunc([]string{"csv", "tsv", "null"}, c.isOn) {
			advice = "pipe them in, or end the command with :::: FILE"
		}
		return nil, hint.Errorf(advice, "no items given")
	}
	return &input.Input{Stream: source.Jobs(os.Stdin), Preview: source.Preview(os.Stdin)}, nil
}

// isFlag reports whether word is one of the command's flags, such as -k, -j4 or --log=x.
func (c *command) isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	if long, isLong := strings.CutPrefix(name, "--"); isLong {
		_, known := c.findFlag(long)
		return known
	}
	short, isShort := strings.CutPrefix(strings.TrimRight(name, "0123456789%+"), "-")
	_, known := c.findFlag(short)
	return isShort && known && len(short) == 1
}
