package record

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/taskq/taskq/internal/job"
)

// Preview tells what a resumed run would do, and leaves the log as it is.
type Preview struct {
	salt    string
	resumer *resumer
}

// OpenPreview reads the log at path, which need not exist.
func OpenPreview(path string) (*Preview, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Preview{resumer: newResumer(history{onlyServices: true})}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	salt, err := readSalt(path, io.NewSectionReader(file, 0, math.MaxInt64))
	if err != nil {
		return nil, err
	}
	past, err := readHistory(path, file)
	return &Preview{salt, newResumer(past)}, err
}

// Admit is Log.Admit for a run that does not take place.
func (p *Preview) Admit(jobs []*job.Job) []*job.Job {
	return jobsOf(p.resumer.choose(identify(p.salt, jobs)))
}

// Distrust is Log.Distrust for such a run.
func (p *Preview) Distrust(outOfDate func(*job.Job) bool) { p.resumer.outOfDate = outOfDate }

// EndInput is Log.EndInput for such a run.
func (p *Preview) EndInput() Remainder { return p.resumer.remainder(jobsOf) }
