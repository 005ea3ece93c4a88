package run

import (
	"context"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/run/uptodate"
)

// logObserver writes the run log and, to resume, reads it first.
func logObserver(r *run) (Observer, error) {
	if r.LogPath == "" {
		return Observer{}, nil
	}
	log, err := runlog.Open(r.LogPath)
	if err != nil {
		return Observer{}, err
	}
	if err := r.beginLog(log); err != nil {
		_ = log.Close() // The first error says more.
		return Observer{}, err
	}
	record := func(event display.Event) {
		if err := log.Observe(event); err != nil {
			r.fail(err)
		}
	}
	return Observer{Record: record, Close: log.Close}, nil
}

func (r *run) beginLog(log *runlog.Log) error {
	r.feeder.log, log.Restarts = log, r.KeepOpen
	log.Mask = r.output.Redact
	if r.OutputDir != "" {
		log.Saved = r.saver.files
	}
	if r.Resume {
		resumer, err := openResumer(r.LogPath, log.Salt(), r.checker)
		if err != nil {
			return err
		}
		r.feeder.resumer, resumer.KeepOrder = resumer, r.Input.Stream != nil && r.Output.Mode == display.Ordered
	}
	setup := runlog.Setup{Order: r.Input.Order}
	if share := r.Input.Share; share != nil {
		setup.Shard = &share.ID
	}
	if r.tokens.client == nil && r.isLocal() {
		setup.Limit = &r.Limit
	}
	return log.Begin(setup)
}

// openResumer keeps a resumed run from leaving out a job whose files have changed since it succeeded.
func openResumer(path, salt string, checker *uptodate.Checker) (*resume.Resumer, error) {
	resumer, err := resume.Open(path, salt)
	resumer.IsOutOfDate = func(n *job.Node) bool {
		return n.CanBeUpToDate() && checker.Changed(context.Background(), n)
	}
	return resumer, err
}
