package runlog

import (
	"os"

	"github.com/taskq/taskq/internal/job/timings"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

// ReadTimings returns how long jobs took in all the runs of the logs.
func ReadTimings(paths []string) (*timings.Table, error) {
	table := &timings.Table{}
	for _, path := range paths {
		if err := addTimings(table, path); err != nil {
			return nil, err
		}
	}
	return table, nil
}

func addTimings(table *timings.Table, path string) error {
	log, err := os.Open(path)
	if err != nil {
		return hint.Errorf("name a file that --log wrote; until there is one, an empty file will do",
			"cannot read the timings: %w", err)
	}
	defer log.Close()
	return Scan(path, log, func(Header) {}, func(rec *Record) {
		if rec.Memory > 0 && rec.CleanupOf == nil {
			peak := timings.Peak{Bytes: rec.Memory, End: rec.End, Succeeded: rec.Status == runner.OK}
			table.Peaks.AddTitled(rec.Name, rec.Cmd, peak)
		}
		switch {
		case rec.Start == nil || rec.CleanupOf != nil:
		case rec.Ready != nil:
			table.AddTitled(rec.Name, rec.Cmd, timings.Sample{Start: *rec.Start, End: *rec.Ready, Succeeded: true})
		case !rec.Service && IsSample(rec.Status, rec.UpToDate):
			table.AddTitled(rec.Name, rec.Cmd,
				timings.Sample{Start: *rec.Start, End: rec.End, Succeeded: rec.Status == runner.OK})
		}
	})
}

// IsSample reports whether an attempt that ended so says how long its job takes.
func IsSample(status runner.Status, upToDate bool) bool {
	return !upToDate && status != runner.Cancelled && status != runner.Skipped
}
