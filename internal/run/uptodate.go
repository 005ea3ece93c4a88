package run

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/runner"
)

// remembered returns what is known of earlier runs of the same input.
func (c *Config) remembered(sh *shCommands) (*state.Dir, *uptodate.Checker) {
	dir, files := state.Beside(c.Input.Path), uptodate.Ours
	if !c.worksOnOurFiles() {
		files = uptodate.Workers
	}
	checker := uptodate.New(dir, c.Input.Path, files)
	checker.Ask = sh.input
	return dir, checker
}

// collectLater is for a jobfile whose checks make much garbage and keep little. At
// Go's usual pace, collecting it takes a seventh of a run with nothing to do.
func collectLater(jobs job.View) {
	const fewJobs = 5000
	if len(jobs) <= fewJobs && slices.ContainsFunc(jobs, job.Entry.CanBeUpToDate) {
		debug.SetGCPercent(400)
	}
}

// upToDateStage skips a job whose result would be the one that it has.
func upToDateStage(r *run) Stage {
	setUps := &setUps{run: r}
	return Stage{(*job.Job).CanBeUpToDate, func(ctx context.Context, a *Attempt) runner.Result {
		n := a.Node
		if a.Restarted || n.If != "" || n.Delay > 0 || n.IsScheduled() {
			r.checker.Rescan()
		}
		check := r.checkFiles(ctx, n)
		if ctx.Err() != nil {
			return cancelled(ctx)
		}
		for _, pattern := range check.Unmatched {
			r.output.WarnOnce("input "+n.Dir+"/"+pattern, unmatchedInput(r.output.Title(n.Job), pattern))
		}
		reason, stderrApart := check.Reason, a.Streams.Stderr != nil && a.Streams.Terminal == nil
		forced := r.controls.whyForced(n)
		a.checked = &checked{check: check, forced: forced != "", stderrApart: stderrApart}
		switch {
		case forced != "":
			reason = forced
		case reason != "":
		case a.Number > 1:
			reason = "its last attempt failed"
		case stderrApart && check.Stdout.HasStderr:
			reason = uptodate.MixedStdout
		case !setUps.skip(ctx, n, stderrApart):
			reason = uptodate.MayBeNeeded
		default:
			check.Skip()
			return printAgain(a, printing(check.Stdout.Text))
		}
		if err := setUps.checkNeeds(n); err != nil {
			return failure(err)
		}
		if err := check.Begin(); err != nil {
			r.output.WarnOnce("memory", fmt.Sprintf("jobs will run again, as taskq cannot remember them in %s: %v",
				r.state.Path(), cause(err)))
		}
		a.checked.reason = reason
		return a.Next(ctx)
	}}
}

func (r *run) checkFiles(ctx context.Context, n *job.Node) *uptodate.Check {
	r.checker.Records(n.Job).Prepare() // Made later, it would pass for a change in a directory of inputs.
	return r.checker.Check(ctx, n)
}

// checked is what upToDateStage tells the other stages.
type checked struct {
	check *uptodate.Check
	// reason says why the job has to run, if it does.
	reason string
	// forced is set if it has to whatever the cache holds.
	forced bool
	// stderrApart is set if the job's stderr does not go through the pipe of its stdout.
	stderrApart bool
}

// successStage runs a job that is not up to date, and records its success.
func successStage(r *run) Stage {
	return Stage{(*job.Job).CanBeUpToDate, func(ctx context.Context, a *Attempt) runner.Result {
		r.output.Starting(a.ID, a.Number, a.checked.reason)
		var stdout *recording
		if len(a.Node.Outputs) == 0 {
			stdout = r.startRecording(&a.Streams.Stdout, mostRemembered)
			defer stdout.discard()
		} else {
			r.ledgerOf(a.Node.Job).Forget()
		}
		result := a.Next(ctx)
		if result.Status == runner.OK {
			a.checked.check.Succeed(ctx, stdout.withoutSecrets(a.Node.Env, a.mixesStreams()))
		}
		return result
	}}
}

// mixesStreams reports whether the job's stdout holds what it means for stderr.
func (a *Attempt) mixesStreams() bool { return !a.checked.stderrApart && !a.Node.TTY }

func cancelled(ctx context.Context) runner.Result {
	return runner.Result{Status: runner.Cancelled, Exit: -1, Reason: context.Cause(ctx).Error()}
}

func unmatchedInput(title, pattern string) string {
	text := fmt.Sprintf("%s: no file matches its input %s", title, tree.Unescape(pattern))
	if strings.Contains(pattern, " ") {
		return text + "; write several inputs as a list: inputs: [one, two]"
	}
	return text + ", so it always runs"
}

// setUps sees to it that a job with a cleanup runs whenever a job that needs it does.
type setUps struct {
	run         *run
	predict     sync.Once
	predictions map[int]uptodate.Prediction
	// skipped holds the IDs of those that were up to date.
	skipped    sync.Map
	anySkipped atomic.Bool
}

// skip takes any job that is up to date, and reports whether it can be skipped.
func (s *setUps) skip(ctx context.Context, n *job.Node, stderrApart bool) bool {
	r := s.run
	switch isStream := r.Input.Stream != nil; {
	case !n.IsTemporary(), n.Name == "", !isStream && len(n.Dependants) == 0:
		return true
	case isStream || r.KeepOpen: // A dependant may come, or be restarted, at any time.
		return false
	}
	s.predict.Do(func() {
		forecast := uptodate.Forecast{Checker: r.checker, StderrApart: stderrApart}
		s.predictions = forecast.Predict(ctx, r.Input.Selected)
	})
	if s.predictions[n.ID].NeededBy != "" {
		return false
	}
	s.skipped.Store(n.ID, true)
	s.anySkipped.Store(true)
	return true
}

// checkNeeds refuses to run a job without its set-up, which was skipped before the job's files changed.
func (s *setUps) checkNeeds(n *job.Node) error {
	if !s.anySkipped.Load() {
		return nil
	}
	for need := range n.AllNeeds() {
		if _, skipped := s.skipped.Load(need.ID); skipped {
			return fmt.Errorf("its files changed after its need %s was skipped as up to date; run it again", need.Name)
		}
	}
	return nil
}

// cause leaves out the name of the file, which may be a temporary one that the user has never seen.
func cause(err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return errno
	}
	return err
}
