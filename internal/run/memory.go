package run

import (
	"cmp"
	"fmt"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/runner"
)

// reservations decides how much memory each job reserves. With a MemoryLimit, it learns that from their peaks.
type reservations struct {
	run *run
	// past is nil without a MemoryLimit.
	past     *timings.Peaks
	measured timings.Peaks
}

func (m *reservations) observer(r *run) (Observer, error) {
	if r.MemoryLimit == 0 {
		return Observer{}, nil
	}
	memory := timings.MemoryOf(r.state, r.Input.Path)
	m.past = memory.RecallPeaks()
	return Observer{
		Event: func(event Event) {
			if event.Memory > 0 && event.Value.CleanupOf == nil {
				peak := timings.Peak{Bytes: event.Memory, End: event.End, Succeeded: event.Status == runner.OK}
				m.measured.Add(event.Value.Job, peak)
			}
		},
		Close: func() error {
			if err := memory.RememberPeaks(&m.measured); err != nil {
				r.output.Warn(fmt.Sprintf("the next run cannot go by these peaks of memory, "+
					"as taskq cannot remember them in %s: %v", r.state.Path(), cause(err)))
			}
			return nil
		},
	}, nil
}

func (m *reservations) assign(tasks []runner.Task[job.Entry]) {
	for i := range tasks {
		task, j := &tasks[i], tasks[i].Value.Job
		if task.Empty {
			continue
		}
		task.Memory = int64(j.Memory)
		if task.Memory != 0 || m.past == nil {
			continue
		}
		task.LearnsMemory = true
		if logged := m.run.Input.Timings; logged != nil {
			task.Memory = logged.Peaks.Of(j)
		}
		task.Memory = cmp.Or(task.Memory, m.past.Of(j))
	}
}

// usageOf returns the CPU time so far, and the memory now, of a job that runs on this machine.
func (r *run) usageOf(n *job.Node) runner.Usage {
	here, isLocal := r.backend.(*local)
	if !isLocal {
		return runner.Usage{}
	}
	if r.handover != nil {
		if p := r.handover.processes.find(n); p != nil {
			return here.Usage(p.command.ID)
		}
	}
	return here.Usage(commandID(n))
}

// commandID is never zero, which is no ID.
func commandID(n *job.Node) int { return n.ID + 1 }
