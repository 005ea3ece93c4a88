package uptodate

import (
	"context"

	"github.com/taskq/taskq/internal/job"
)

// Forecast tells a dry run which jobs would run, and why. It writes nothing.
type Forecast struct {
	checker *Checker
	force   bool
	// named holds, by ID, the jobs to run that another may need.
	named map[int]*jobForecast
}

type jobForecast struct {
	// node is nil once the prediction is made.
	node *job.Node
	Prediction
}

// Prediction is what a run would do with a job.
type Prediction struct {
	UpToDate bool
	// Reason is set for a job that could have been up to date, and is not or may not stay so.
	Reason    string
	Unmatched []string
	// changer is the job, this one or a need, that may change files before the dependants are checked.
	changer string
}

// Forced is the reason that any job runs under --force.
const Forced = "--force was given"

// Forecast returns one for a run with or without --force.
func (c *Checker) Forecast(force bool) *Forecast {
	return &Forecast{checker: c, force: force, named: map[int]*jobForecast{}}
}

// Predict takes all the jobs of a jobfile that are to run, or the next job of a stream.
func (f *Forecast) Predict(nodes []*job.Node) []Prediction {
	forecasts := make([]*jobForecast, len(nodes))
	for i, n := range nodes {
		forecasts[i] = &jobForecast{node: n}
		if n.Name != "" {
			f.named[n.ID] = forecasts[i]
		}
	}
	predictions := make([]Prediction, len(nodes))
	for i, p := range forecasts {
		predictions[i] = f.resolve(p)
	}
	return predictions
}

func (f *Forecast) resolve(p *jobForecast) Prediction {
	if p.node != nil {
		p.Prediction, p.node = f.predict(p.node), nil
	}
	return p.Prediction
}

func (f *Forecast) predict(n *job.Node) Prediction {
	if n.OnlyGathers() || n.Service {
		return Prediction{changer: f.changerAmong(n.Needs)}
	}
	if !n.CanBeUpToDate() {
		return Prediction{changer: n.Name}
	}
	check := f.checker.Check(context.Background(), n)
	prediction, changer := Prediction{changer: n.Name}, f.changerAmong(n.Needs)
	if changer == "" { // Otherwise they may yet be made.
		prediction.Unmatched = check.Unmatched
	}
	switch {
	case f.force:
		prediction.Reason = "runs as " + Forced
	case check.Reason != "":
		prediction.Reason = "runs as " + check.Reason
	case changer != "":
		prediction.Reason = "runs only if " + changer + " changes its files"
	default:
		prediction.UpToDate, prediction.changer = true, ""
	}
	return prediction
}

func (f *Forecast) changerAmong(needs []*job.Node) string {
	for _, n := range needs {
		if need := f.named[n.ID]; need != nil && f.resolve(need).changer != "" {
			return need.changer
		}
	}
	return ""
}
