package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/internal/output"
	"github.com/taskq/taskq/internal/report"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "draw the last run of a run log as a timeline",
		UsageText: "taskq report [flags] LOG",
		Description: `Shows when each job waited and ran, how full the slots were, and the critical path.

Examples:
  taskq run jobs.yaml --log run.log
  taskq report run.log
  taskq report run.log --html timeline.html`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "html", TakesFile: true, Usage: "write a self-contained page to `FILE` instead; - is stdout"},
			&cli.BoolFlag{Name: "all", Usage: "draw every job, not just the 40 that matter most"},
			&cli.StringFlag{Name: "color", Value: "auto", Usage: "use colour `WHEN`: auto, always or never"},
		},
		Action: drawReport,
	}
}

func drawReport(c *cli.Context) error {
	flags := &flagReader{Context: c}
	when := choice(flags, "color", output.AutoColor, output.AlwaysColor, output.NeverColor)
	if flags.err != nil {
		return flags.err
	}
	if c.NArg() != 1 {
		return hint.Errorf("for example: taskq report run.log", "report takes one run log")
	}
	path := c.Args().First()
	log, err := os.Open(path)
	if err != nil {
		return hint.Errorf("a run log is written by: taskq run jobs.yaml --log FILE", "cannot read the run log: %w", err)
	}
	defer log.Close()
	timeline, err := report.ReadTimeline(path, log)
	switch page := c.String("html"); {
	case err != nil:
		return err
	case page == "-":
		return internalError(timeline.WriteHTML(os.Stdout, filepath.Base(path)))
	case c.IsSet("html"):
		return writePage(timeline, log, page)
	}
	colored := when.Enabled(term.IsTerminal(1))
	return internalError(timeline.WriteText(os.Stdout, report.TextOptions{Width: stdoutWidth(), Color: colored, All: c.Bool("all")}))
}

func writePage(timeline *report.Timeline, log *os.File, path string) error {
	logInfo, _ := log.Stat()
	if pageInfo, err := os.Stat(path); err == nil && os.SameFile(logInfo, pageInfo) {
		return hint.Errorf("give --html another file, such as timeline.html", "the page would overwrite the run log %s", path)
	}
	page, err := os.Create(path)
	if err == nil {
		err = errors.Join(timeline.WriteHTML(page, filepath.Base(log.Name())), page.Close())
	}
	if err != nil {
		return internalError(fmt.Errorf("cannot write the page: %w", err))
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
