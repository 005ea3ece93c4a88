package record

import (
	"errors"
	"os"

	"github.com/taskq/taskq/internal/text/hint"
)

// OpenTimeline reads the last run of the log at path.
func OpenTimeline(path string) (*Timeline, error) {
	log, err := os.Open(path)
	if err != nil {
		return nil, hint.Errorf("a run log is written by: taskq run jobs.yaml --log FILE", "cannot read the run log: %w", err)
	}
	defer log.Close()
	return ReadTimeline(path, log)
}

// CheckPagePath refuses a path for the HTML page that is a log's own.
func (r Runs) CheckPagePath(path string) error {
	page, _ := os.Stat(path)
	for _, t := range r {
		if log, err := os.Stat(t.path); err == nil && os.SameFile(log, page) {
			return hint.Errorf("give --html another file, such as timeline.html", "the page would overwrite the run log %s", path)
		}
	}
	return nil
}

// SaveHTML is WriteHTML to a file.
func (r Runs) SaveHTML(path string) error {
	page, err := os.Create(path)
	if err == nil {
		err = errors.Join(r.WriteHTML(page), page.Close())
	}
	return hint.CannotWrite("page", err)
}
