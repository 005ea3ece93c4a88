package backlog

import (
	"iter"
	"reflect"

	"github.com/taskq/taskq/internal/job"
)

const (
	// mostPlainReady is how many plain jobs the runner is given at a time. The rest
	// of mostReady wait as briefs, which take a tenth of the memory.
	mostPlainReady = 250
	// longestPlain bounds the text that briefs hold.
	longestPlain = 1 << 10
)

// brief is a job of a stream, as what sets it apart from an earlier one.
type brief struct {
	model      *job.Job
	cmd, label string
	argv       []string
	line       int
	err        error
}

func (r brief) job() job.Job {
	j := *r.model
	j.Cmd, j.Label, j.Argv, j.Line = r.cmd, r.label, r.argv, r.line
	return j
}

// briefOf shares the model of the job before, if it fits. It takes job apart.
func briefOf(j *job.Job, err error, model *job.Job) brief {
	r := brief{model: model, cmd: j.Cmd, label: j.Label, argv: j.Argv, line: j.Line, err: err}
	j.Cmd, j.Label, j.Argv, j.Line = "", "", nil, 0
	if !reflect.DeepEqual(j, model) {
		r.model = new(*j)
	}
	return r
}

// isPlain reports whether a job is small and can only wait its turn, so that the
// runner loses nothing by learning of it late.
func isPlain(j *job.Job) bool {
	waits := j.Delay > 0 || len(j.Needs) > 0 || j.IsScheduled()
	overtakes := j.Priority != 0 || j.Service || j.Interactive || j.Pool != "" || len(j.Uses) > 0
	return !waits && !overtakes && j.Stdin == nil && textSize(j) <= longestPlain
}

// ReadAhead yields the jobs of stream, and reads on in the meantime for as long
// as all are plain. At the end of the input, it gives atEnd a count of those left.
func (b *Backlog) ReadAhead(stream iter.Seq2[job.Job, error], atEnd func(left func() int)) iter.Seq2[job.Job, error] {
	return func(yield func(job.Job, error) bool) {
		briefs := make(chan brief, mostReady-mostPlainReady)
		caughtUp, quit := make(chan struct{}, 1), make(chan struct{})
		defer close(quit)
		send := func(r brief) bool {
			select {
			case briefs <- r:
				return true
			case <-quit:
				return false
			}
		}
		// An empty brief asks for an answer once all before it are taken.
		awaitReader := func() bool {
			if !send(brief{}) {
				return false
			}
			select {
			case <-caughtUp:
				return true
			case <-quit:
				return false
			}
		}
		go func() {
			defer close(briefs)
			var last brief
			var j job.Job // One for all, since comparing it puts it on the heap.
			var err error
			for j, err = range stream {
				if !isPlain(&j) && !b.varied.Swap(true) {
					b.offerRoom()
				}
				last = briefOf(&j, err, last.model)
				if !send(last) || err != nil || b.varied.Load() && !awaitReader() {
					return
				}
			}
			atEnd(func() int { return len(briefs) })
		}()
		for r := range briefs {
			if r.model == nil {
				caughtUp <- struct{}{}
			} else if !yield(r.job(), r.err) {
				return
			}
		}
	}
}
