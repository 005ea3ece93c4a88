package run

import (
	"strings"

	"github.com/taskq/taskq/internal/text/excerpt"
)

// excerptObserver leaves beside a failed job's saved output what the HTML report shows of
// it. That cannot read the output itself, as only the run knows which values are secrets.
func excerptObserver(r *run) (Observer, error) {
	if r.OutputDir == "" || r.LogPath == "" {
		return Observer{}, nil
	}
	return Observer{Event: func(event Event) {
		if !event.Status.IsFailure() || event.Retrying {
			return
		}
		if stdout, _ := r.saver.files(event.Event); stdout != "" {
			text := strings.Join(excerpt.Of(event.Output.Tail), "\n") + event.Output.ServiceLogs()
			r.saver.dir.KeepExcerpt(stdout, r.output.Redact(text)+"\n")
		}
	}}, nil
}
