package run

import (
	"cmp"

	"github.com/taskq/taskq/internal/record/junit"
)

// ReserveReport comes before the jobs are read, so that a signal or an error at
// that time leaves a JUnit report too.
func (c *Config) ReserveReport() {
	if c.JUnitPath != "" {
		junit.Reserve(c.JUnitPath)
	}
}

func junitObserver(r *run) (Observer, error) {
	if r.JUnitPath == "" {
		return Observer{}, nil
	}
	report, err := junit.Open(r.JUnitPath, r.Input.Path)
	return Observer{
		Event: func(event Event) { report.Observe(event.Event, []byte(event.Output.Tail+event.Output.ServiceLogs())) },
		Close: func() error {
			report.Resumed(r.feeder.given - r.feeder.admitted)
			result := r.snapshot()
			if err := cmp.Or(result.Input, result.Internal); err != nil {
				report.Fail(err)
			}
			return report.Close(r.output.Redact)
		},
	}, err
}
