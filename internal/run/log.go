package run

import (
	"cmp"
	"context"
	"os"
	"sync"
	"sync/atomic"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/resume"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/internal/run/uptodate"
)

// journal keeps the run log, and leaves out the jobs that it shows to be done.
type journal struct {
	run *run
	// log is nil without --log, and resumer without --resume.
	log     *runlog.Log
	resumer *resume.Resumer
	stdout  resume.Stdout
	// done holds, by ID, the *resume.Choice of each job that takes part though it has succeeded.
	done sync.Map
	// worked holds the IDs of the jobs whose if has let them run.
	worked sync.Map
	// printed holds, by ID, the *runlog.Printed of an attempt until its record is written.
	printed sync.Map
	// leftOut counts the jobs that did not have to run.
	leftOut atomic.Int64
}

func (j *journal) observer(r *run) (_ Observer, err error) {
	if r.LogPath == "" {
		return Observer{}, nil
	}
	if j.log, err = runlog.Open(r.LogPath); err != nil {
		return Observer{}, err
	}
	if err := j.begin(); err != nil {
		_ = j.log.Close() // The first error says more.
		return Observer{}, err
	}
	return Observer{Record: j.record, Close: func() error {
		j.stdout.Copies.Close()
		return j.log.Close()
	}}, nil
}

func (j *journal) begin() (err error) {
	r, cuts := j.run, j.run.Input.Cuts
	j.log.Restarts, j.log.Complete, j.stdout = r.KeepOpen, j.complete, r.stdoutForResume()
	j.log.Mask = r.output.Redact
	setup := runlog.Setup{Order: r.Input.Order, Resumes: r.Resume}
	if share := r.Input.Share; share != nil {
		setup.Shard = &share.ID
	}
	if r.tokens.client == nil && r.isLocal() {
		setup.Limit = &r.Limit
	}
	if cuts != nil {
		setup.Blocks = j.log.Hash(cuts.Key)
		cuts.Repeat(nil, 0)
	}
	if r.Resume {
		j.resumer, err = r.openResumer(j.log.Salt, r.checker, resume.Options{
			Stdout: j.stdout, Blocks: setup.Blocks, KeepOrder: r.Input.Stream != nil && j.stdout.Ordered,
			Computed: func(done *job.Job) []string { _, pairs := r.compute(r.running, done); return pairs },
		})
	}
	if err != nil {
		return err
	}
	if j.log.IsNew {
		j.stdout.Copies.Remove()
	} else if !r.Resume {
		j.stdout.Copies.MakeRoom()
	}
	return j.log.Begin(setup)
}

func (c *Config) openResumer(salt string, checker *uptodate.Checker, o resume.Options) (*resume.Resumer, error) {
	o.Force = c.whyForced() != ""
	o.IsOutOfDate = func(n *job.Node) bool { return checker.Changed(context.Background(), n) }
	o.LacksOutput = func(j *job.Job) bool { return uptodate.MissingOutput(j) != "" }
	resumer, err := resume.Open(c.LogPath, salt, o)
	if cuts := c.Input.Cuts; cuts != nil {
		cuts.Repeat(resumer.Cuts.Early, resumer.Cuts.Until)
	}
	return resumer, err
}

// stdoutIsResult is false where each line has its job's name before it, and so is for people.
func (c *Config) stdoutIsResult() bool {
	mode := c.Output.Mode
	return !c.Output.Covered && mode != display.Prefix && mode != display.Failed && (mode != "" || c.isStream())
}

func (c *Config) stdoutForResume() resume.Stdout {
	stdout := resume.Stdout{Ordered: c.Output.Mode == display.Ordered, Copies: runlog.StdoutOf(c.LogPath)}
	if c.stdoutIsResult() {
		stdout.Kind, stdout.Size = resume.StdoutOf(cmp.Or(c.Output.Stdout, os.Stdout))
	}
	return stdout
}

// choose returns those of the jobs that take part in the run.
func (j *journal) choose(jobs job.View) (job.View, error) {
	if j.resumer == nil {
		if j.log != nil {
			j.log.Admit(jobs)
		}
		return jobs, nil
	}
	chosen, err := j.resumer.Choose(jobs)
	j.leftOut.Add(int64(len(jobs) - len(chosen)))
	return j.track(chosen), err
}

// end follows the last call of choose in a resumed run, and returns the jobs that have been held back.
func (j *journal) end() job.View {
	held, uncleaned := j.resumer.End()
	j.run.cleanups.inherit(j.track(uncleaned))
	j.leftOut.Add(-int64(len(held)))
	return j.track(held)
}

func (j *journal) track(chosen []resume.Choice) job.View {
	for i, c := range chosen {
		j.log.Track(c.Job)
		if c.Done {
			j.done.Store(c.ID, &chosen[i])
		}
	}
	return resume.ViewOf(chosen)
}

// onlyPrints reports whether a job takes part just to print its output again.
func (j *journal) onlyPrints(n *job.Node) bool {
	if j.resumer == nil {
		return false
	}
	c, done := j.done.Load(n.ID)
	return done && c.(*resume.Choice).Unless == nil
}

func (j *journal) record(event display.Event) {
	if _, done := j.done.Load(event.Value.ID); done { // Whatever becomes of it, its success stands.
		if event.Final {
			j.done.Delete(event.Value.ID)
			j.log.Forget(event.Value.Node)
		}
	} else if err := j.log.Observe(event); err != nil {
		j.run.fail(err)
	}
}

// complete adds to a record what the event does not tell.
func (j *journal) complete(event display.Event, rec *runlog.Record) {
	if j.run.OutputDir != "" {
		rec.Stdout, rec.Stderr = j.run.saver.files(event)
	}
	if printed, found := j.printed.LoadAndDelete(event.Value.ID); found {
		rec.Printed = printed.(*runlog.Printed)
	}
	if cuts := j.run.Input.Cuts; cuts != nil {
		rec.Cuts, rec.CutTo = cuts.Take()
	}
}
