package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/input/each"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/jobfile"
)

func eachCommand() *cli.Command {
	const common = "jobs keep-order null arg-file dry-run timeout retries fail-fast log resume"
	return &cli.Command{
		Name:      "each",
		Usage:     "run a command once for each input item",
		ArgsUsage: "COMMAND [ARG...] [::: ITEM...] [:::: FILE...]",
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
  taskq each --inputs {} --outputs out/{/}.gz 'gzip < {} > out/{/}.gz' ::: in/*
  taskq each --pipe gzip < big > big.gz`,
		Flags: commonFirst(common, slices.Concat([]cli.Flag{
			general.list("arg-file a", "read a list of items from `FILE`"),
			general.toggle("null 0", "items end with NUL, as from find -print0"),
			general.text("max-items n", "pass up to `N` items to a job"),
			general.toggle("csv", "split items at commas into {1}, {2}, ..."),
			general.toggle("tsv", "split items at tabs into {1}, {2}, ..."),
			general.text("colsep", "split items at `PATTERN`, with no quoting; with --csv, the separator"),
			general.toggle("header", "the first row names the columns, for {column}"),
			general.text("replace I", "use `TEXT` for the item, which frees a literal {}"),
			general.toggle("plus", "turn on further placeholders; with -n, {1} to {N} are a job's items"),
			general.list("inputs", "skip an item while `PATH`, such as {}, has not changed since it succeeded"),
			general.list("outputs", "each job makes `PATH`, such as {.}.opus"),
		}, pipeFlags(), runFlags())),
		Action: action(func(c *invocation) error { return runJobs(c, c.request(c.inputOfEach)) }),
	}
}

// pipeFlags begin with --pipe, which the others need.
func pipeFlags() []cli.Flag {
	const blocks group = "Blocks"
	return []cli.Flag{
		blocks.toggle("pipe", "cut the input into blocks of whole records, and give each job one on its stdin"),
		blocks.textOr("block", "make blocks of about `SIZE`; -n N makes them of N records", "1M"),
		blocks.textOr("block-timeout", "end a block that has not filled in `DURATION`; 0 is never", "1s, or 0 with -n"),
		blocks.text("record-lines", "a record is `N` lines, as in FASTQ"),
		blocks.text("record-start", "a record begins at each line that starts with `TEXT`, as in FASTA"),
	}
}

func (c *invocation) inputOfEach(defaults jobfile.Defaults) (*input.Input, error) {
	options := c.eachOptions(defaults)
	if c.err != nil {
		return nil, c.err
	}
	source, err := each.New(options)
	if err != nil {
		return nil, err
	}
	if c.isOn("transfer") && !c.isOn("pipe") && !c.given("inputs") && !c.given("outputs") {
		return nil, hint.Errorf("name them, as in --inputs {} --outputs {}.gz, or drop --transfer",
			"--transfer has no files to send or bring back, so what the jobs write would be lost")
	}
	switch noInput := source.ReadsStdin() && stdinIsTerminal(); {
	case noInput && c.isOn("pipe"):
		return nil, hint.Errorf("pipe it in, or name a file with -a", "no input given")
	case noInput && (options.CSV || options.TSV || options.Null):
		return nil, hint.Errorf("pipe them in, or end the command with :::: FILE", "no items given")
	case noInput:
		return nil, hint.Errorf("pipe them in, one a line, or list them: `taskq each gzip ::: *.log`", "no items given")
	case c.isOn("pipe"):
		jobs, preview, cuts, err := source.BlockJobs(os.Stdin)
		return &input.Input{Stream: jobs, Preview: preview, Cuts: cuts}, err
	}
	return &input.Input{Stream: source.Jobs(os.Stdin), Preview: source.Preview(os.Stdin)}, source.CheckSheet(os.Stdin)
}

func (c *invocation) eachOptions(defaults jobfile.Defaults) each.Options {
	if c.given("colsep") && c.text("colsep") == "" {
		c.reject("colsep", "the pattern is empty", `for example --colsep '\t'`)
	}
	// Taken as an item, this one flag would do the very thing that it is to prevent.
	if i := slices.IndexFunc(c.operands, each.IsListMark); i >= 0 && slices.Contains(c.operands[i:], "--dry-run") {
		c.refuse("put taskq's flags before the command; to pass it as an item, pipe the items in",
			"--dry-run stands among the items")
	}
	return each.Options{
		Operands:        c.operands,
		Defaults:        defaults,
		Files:           c.list("arg-file"),
		Null:            c.isOn("null"),
		MaxItems:        c.positive("max-items", "a job takes at least one item", "for example -n 100"),
		CSV:             c.isOn("csv"),
		TSV:             c.isOn("tsv"),
		ColumnSeparator: c.text("colsep"),
		Header:          c.isOn("header"),
		Replace:         c.text("replace"),
		Plus:            c.isOn("plus"),
		Inputs:          c.list("inputs"),
		Outputs:         c.list("outputs"),
		Pipe:            c.pipe(),
		OutputDir:       c.text("output-dir"),
		IsFlag:          c.isFlag,
		Warn:            c.warnings.Warn,
	}
}

// pipe returns nil without --pipe.
func (c *invocation) pipe() *each.Pipe {
	if !c.isOn("pipe") {
		if name := c.firstGiven(pipeFlags()[1:]); name != "" {
			c.refuse("add --pipe, which gives each job a block of the input on its stdin", "--%s needs --pipe", name)
		}
		return nil
	}
	for _, name := range []string{"only", "skip", "shard", "timings", "order"} {
		if c.given(name) && (name != "order" || c.choice(name) != string(job.FirstInFirstOut)) {
			c.refuse("filter or split the input before it reaches taskq",
				"--%s cannot be used with --pipe, since it would hold every block at once", name)
		}
	}
	if c.isOn("ui") {
		c.refuse("drop --ui; a terminal gets a progress bar anyway",
			"--ui cannot be used with --pipe, whose output is data for stdout")
	}
	start := c.text("record-start")
	if c.given("record-start") && (start == "" || strings.Contains(start, "\n")) {
		c.reject("record-start", "not the start of a line", "for example --record-start '>'")
	}
	return &each.Pipe{
		BlockSize:    valueOr(parse(c, "block", phrase.ParseSize, "for example --block 10M"), 0),
		BlockTimeout: c.duration("block-timeout"),
		RecordLines:  c.positive("record-lines", "a record has at least one line", "for example --record-lines 4"),
		RecordStart:  start,
	}
}

// isFlag reports whether word is one of the command's flags, such as -k, -j4 or --log=x.
func (c *invocation) isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	if long, isLong := strings.CutPrefix(name, "--"); isLong {
		_, known := findFlag(c.command, long)
		return known
	}
	short, isShort := strings.CutPrefix(strings.TrimRight(name, "0123456789%+"), "-")
	if !isShort || len(short) != 1 {
		return false
	}
	_, known := findFlag(c.command, short)
	return known
}
