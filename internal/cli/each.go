package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/taskq/taskq/internal/each"
	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
)

func eachCommand() *cli.Command {
	return &cli.Command{
		Name:      "each",
		Usage:     "run a command once for each input item",
		UsageText: "taskq each [flags] COMMAND [ARG...] [::: ITEM...]",
		Description: `Makes a job of each line of stdin, or of each ITEM. An item is never parsed as shell.
Several operands are a program and its arguments; a single one is a shell command.

Placeholders: {} item, {.} without extension, {/} base name, {//} directory,
{/.} base name without extension, {#} sequence number, {%} slot, {1} first list or column.
With none, the item is appended.

Examples:
  find . -name '*.log' -print0 | taskq each -0 -j 8 gzip -9 {}
  taskq each 'convert {} {.}.png' ::: *.jpg
  taskq each --csv --header ./align.sh {sample} {reads} < samples.csv`,
		Flags: append([]cli.Flag{
			&cli.BoolFlag{Name: "null", Aliases: []string{"0"}, Usage: "items end with NUL, as from find -print0"},
			&cli.StringFlag{Name: "max-items", Aliases: []string{"n"}, Usage: "pass up to `N` items to a job"},
			&cli.BoolFlag{Name: "csv", Usage: "split items at commas into {1}, {2}, ..."},
			&cli.BoolFlag{Name: "tsv", Usage: "split items at tabs into {1}, {2}, ..."},
			&cli.BoolFlag{Name: "header", Usage: "the first row names the columns, for {column}"},
			&cli.StringFlag{Name: "replace", Aliases: []string{"I"}, Usage: "use `TEXT` for the item, which frees a literal {}"},
		}, runFlags()...),
		Action: func(c *cli.Context) error { return run(c, inputOfEach) },
	}
}

func inputOfEach(flags *flagReader, defaults jobfile.Defaults) (*input, error) {
	maxItems := flags.count("max-items")
	if maxItems != nil && *maxItems == 0 {
		flags.reject("max-items", "for example -n 100", errors.New("a job takes at least one item"))
	}
	if flags.err != nil {
		return nil, flags.err
	}
	// Taken as an item, this one flag would do the very thing that it is to prevent.
	operands := flags.Args().Slice()
	if lists := slices.Index(operands, ":::"); lists >= 0 && slices.Contains(operands[lists:], "--dry-run") {
		return nil, hint.Errorf("put taskq's flags before the command; to pass it as an item, pipe the items in", "--dry-run stands among the items")
	}
	source, err := each.New(each.Options{
		Operands: operands, Defaults: defaults, MaxItems: valueOr(maxItems, 0), Replace: flags.String("replace"),
		Null: flags.Bool("null"), CSV: flags.Bool("csv"), TSV: flags.Bool("tsv"), Header: flags.Bool("header"),
	})
	if err != nil {
		return nil, err
	}
	if source.ReadsStdin() && stdinIsTerminal() {
		return nil, hint.Errorf("pipe them in, one a line, or list them: taskq each gzip ::: *.log", "no items given")
	}
	return &input{stream: source.Jobs(os.Stdin)}, nil
}
