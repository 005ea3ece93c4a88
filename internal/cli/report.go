package cli

import (
	"cmp"
	"os"
	"strconv"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/record/timeline"
	"github.com/taskq/taskq/internal/text/phrase"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "draw the last run of a run log as a timeline",
		ArgsUsage: "LOG...",
		Description: `Shows when each job waited and ran, how full the slots were, the critical path,
and what would shorten the run. Several logs, such as those of the parts of
--shard, are taken together. If a part has no log, the exit status is 1.

Examples:
  taskq run jobs.yaml --log run.log
  taskq report run.log
  taskq report run.log --html timeline.html
  taskq report part-*.log`,
		Flags: []cli.Flag{
			general.text("html", "write a self-contained page to `FILE` instead; - is stdout"),
			general.toggle("json", "print all that the report knows as JSON instead"),
			general.toggle("all", "draw every job, not just the 40 that matter most"),
			colorFlag(general),
		},
		Before: takes(1, many, "a run log", "for example: `taskq report run.log`"),
		Action: action(drawReport),
	}
}

func drawReport(c *invocation) error {
	when := display.Color(c.choice("color"))
	if c.isOn("json") && c.given("html") {
		c.refuse(dropOne, "--json cannot be used with --html")
	}
	c.checkWrites()
	if c.err != nil {
		return c.err
	}
	runs, err := timeline.Open(c.operands)
	if err != nil {
		return err
	}
	switch page := c.text("html"); {
	case c.isOn("json"):
		err = runs.WriteJSON(os.Stdout)
	case page == "-":
		err = runs.WriteHTML(os.Stdout)
	case c.given("html"):
		err = runs.SaveHTML(page)
	default:
		color := when.Enabled(term.IsTerminal(1))
		err = runs.WriteText(os.Stdout, timeline.TextOptions{Width: stdoutWidth(), Color: color, All: c.isOn("all")})
	}
	if err := cmp.Or(internalError(err), runs.CheckSplit()); err != nil {
		return err
	}
	if missing := runs.Missing(); len(missing) > 0 {
		note("there is no log of shard %s, whose jobs may not have run", phrase.Some(missing))
		return errJobFailed
	}
	return nil
}

func stdoutWidth() int {
	const usual, widest = 100, 1000
	width, _, err := term.GetSize(1)
	if err != nil || width <= 0 {
		width, _ = strconv.Atoi(os.Getenv("COLUMNS"))
	}
	if width <= 0 {
		return usual
	}
	return min(width, widest)
}
