package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/run/uptodate"
)

// Plan writes what Run would start, and starts nothing.
func Plan(config Config, w io.Writer) Result {
	check := config.newCheck((&run{Config: config}).newBackend())
	if err := checkAll(check, config.Input.Selected); err != nil {
		return Result{Input: err}
	}
	var sh shCommands
	defer sh.close()
	_, checker := config.remembered(&sh)
	forecast := &uptodate.Forecast{Checker: checker, Forced: config.whyForced(), Streamed: config.Input.Stream != nil}
	var warnOnce sync.Once
	stored := config.newCache(func(_, text string) {
		warnOnce.Do(func() { fmt.Fprint(os.Stderr, display.PlanWarning(text)) })
	})
	defer stored.Close()
	forecast.Cache = func(ctx context.Context, n *job.Node, check *uptodate.Check) (used, has bool) {
		if !config.isCached(n.Job) {
			return false, false
		}
		key, err := config.cacheKey(ctx, n, check)
		return true, err == nil && stored.Has(ctx, key)
	}
	p := planner{w: w, forecast: forecast}
	if config.Resume {
		var err error
		if p.resumer, err = config.openResumer("", checker, resume.Options{}); err != nil {
			return Result{Input: err}
		}
	}
	if err := p.show(config.Input.Selected); err != nil {
		return Result{Input: err}
	}
	if stream := config.Input.Stream; stream != nil {
		for e, err := range entriesOf(stream, config.Input.Graph, check) {
			if err == nil {
				err = p.show(job.View{e})
			}
			if err != nil {
				return Result{Input: err}
			}
			if p.err != nil {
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

// show returns the error of a resume that is refused.
func (p *planner) show(jobs job.View) error {
	reasons := map[int]string{}
	if p.resumer != nil {
		chosen, err := p.resumer.Choose(jobs)
		if err != nil {
			return err
		}
		for _, c := range chosen {
			if c.Done {
				reasons[c.ID] = "has succeeded, and runs again only if " + c.Unless[0].Name + " runs"
			}
		}
		jobs = resume.ViewOf(chosen)
	}
	predictions := p.forecast.Predict(context.Background(), jobs)
	for _, e := range p.forecast.Order(jobs) {
		j, prediction := e.Alone(), predictions[e.ID]
		for _, pattern := range prediction.Unmatched {
			fmt.Fprint(os.Stderr, display.PlanWarning(unmatchedInput(j.Title(), pattern)))
		}
		if prediction.UpToDate {
			p.print(display.PlanUpToDate(&j))
		} else {
			p.print(display.Plan(&j, cmp.Or(reasons[e.ID], prediction.Reason)))
		}
	}
	return nil
}

func (p *planner) showRemainder() {
	_, uncleaned := p.resumer.End()
	for _, j := range slices.Backward(uncleaned) {
		p.print(display.Plan(j.CleanupJob(), ""))
	}
}
