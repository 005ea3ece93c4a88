package run

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/run/uptodate"
)

// Plan writes what Run would start, and starts nothing.
func Plan(config Config, w io.Writer) Result {
	backend := (&run{Config: config}).newBackend()
	if err := checkAll(backend, config.Input.Selected); err != nil {
		return Result{Input: err}
	}
	_, checker := config.remembered()
	forecast := &uptodate.Forecast{Checker: checker, Force: config.Force, Streamed: config.Input.Stream != nil}
	p := planner{w: w, forecast: forecast}
	if config.Resume {
		var err error
		if p.resumer, err = openResumer(config.LogPath, "", checker); err != nil {
			return Result{Input: err}
		}
	}
	p.show(config.Input.Selected)
	if stream := config.Input.Stream; stream != nil {
		for e, err := range entriesOf(stream, config.Input.Graph, backend) {
			if err != nil {
				return Result{Input: err}
			}
			if p.show(job.View{e}); p.err != nil {
				break
			}
		}
	}
	if config.Resume {
		p.showRemainder()
	}
	return Result{Internal: p.err}
}

type planner struct {
	w        io.Writer
	forecast *uptodate.Forecast
	resumer  *resume.Resumer
	// err is the first from w.
	err error
}

func (p *planner) print(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.w, text)
	}
}

func (p *planner) show(jobs job.View) {
	if p.resumer != nil {
		jobs = runlog.ViewOf(p.resumer.Choose(jobs))
	}
	predictions := p.forecast.Predict(context.Background(), jobs)
	for _, e := range jobs {
		j, prediction := e.Alone(), predictions[e.ID]
		for _, pattern := range prediction.Unmatched {
			fmt.Fprint(os.Stderr, display.PlanWarning(unmatchedInput(j.Title(), pattern)))
		}
		if prediction.UpToDate {
			p.print(display.PlanUpToDate(&j))
		} else {
			p.print(display.Plan(&j, prediction.Reason))
		}
	}
}

func (p *planner) showRemainder() {
	rest := p.resumer.End()
	for _, warning := range rest.Warnings {
		fmt.Fprint(os.Stderr, display.PlanWarning(warning))
	}
	for _, j := range slices.Backward(rest.Uncleaned) {
		p.print(display.Plan(j.CleanupJob(), ""))
	}
}
