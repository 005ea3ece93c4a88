package uptodate

import (
	"context"

	"github.com/taskq/taskq/internal/job"
)

// Forecast tells a dry run which jobs would run, and why. It writes nothing.
type Forecast struct {
	checker *Checker
	force   bool
	named   map[string]*prospect
}

type prospect struct {
	// job is nil once the prediction is made.
	job *job.Job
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
	return &Forecast{checker: c, force: force, named: map[string]*prospect{}}
}

// Predict takes a whole jobfile, or the next job of a stream.
func (f *Forecast) Predict(jobs []*job.Job) []Prediction {
	prospects := make([]*prospect, len(jobs))
	for i, j := range jobs {
		prospects[i] = &prospect{job: j}
		if j.Name != "" {
			f.named[j.Name] = prospects[i]
		}
	}
	predictions := make([]Prediction, len(jobs))
	for i, p := range prospects {
		predictions[i] = f.settle(p)
	}
	return predictions
}

func (f *Forecast) settle(p *prospect) Prediction {
	if p.job != nil {
		p.Prediction, p.job = f.predict(p.job), nil
	}
	return p.Prediction
}

func (f *Forecast) predict(j *job.Job) Prediction {
	if j.OnlyGathers() || j.Service {
		return Prediction{changer: f.changerAmong(j.Needs)}
	}
	if !j.CanBeUpToDate() {
		return Prediction{changer: j.Name}
	}
	check := f.checker.Check(context.Background(), j)
	prediction, changer := Prediction{changer: j.Name}, f.changerAmong(j.Needs)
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

func (f *Forecast) changerAmong(needs []string) string {
	for _, name := range needs {
		if need := f.named[name]; need != nil && f.settle(need).changer != "" {
			return need.changer
		}
	}
	return ""
}
