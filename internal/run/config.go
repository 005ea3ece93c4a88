package run

import (
	"time"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/exec/jobserver"
	"github.com/taskq/taskq/internal/exec/machine"
	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/run/cache"
	"github.com/taskq/taskq/internal/text/hint"
)

// Config is a run: its jobs, its rules and where it reports.
type Config struct {
	// Input holds the jobs, and how they are ordered and split.
	Input *input.Input
	// Sources are patterns for the files that define the jobs: jobfiles and env files.
	Sources []string
	// Warnings, if set, are those of a stream. Run shows them among its own output.
	Warnings *hint.Warnings

	// Limit, LimitIsDefault, Spacing, FailFast and MaxFailures are as in runner.Options.
	Limit          int
	LimitIsDefault bool
	Spacing        time.Duration
	FailFast       bool
	MaxFailures    int
	Grace          time.Duration
	// KeepOpen makes the run last until it is stopped, so that its jobs can be restarted.
	KeepOpen bool
	// Force runs the jobs that are up to date too.
	Force bool
	// Isolate runs each job that has inputs in a directory that holds only what it declares.
	Isolate    bool
	Resources  job.Resources
	Thresholds machine.Thresholds
	// MemoryLimit bounds the memory that jobs reserve. Zero is what is available.
	MemoryLimit int64
	// Jobserver, if set, shares Limit with the programs that jobs start.
	Jobserver jobserver.Style

	// Output needs only the user's choices: Run fills in the rest.
	Output    display.Options
	LogPath   string
	Resume    bool
	JUnitPath string
	// OutputDir, if set, gets a copy of each job's output.
	OutputDir string

	// Remote, if set, has workers run the jobs. With Transfer, their files travel too.
	Remote   *Remote
	Transfer bool

	// Cache turns the cache on for the jobs that do not say. CacheDir and CacheSize are as for cas.New.
	Cache     bool
	CacheDir  string
	CacheSize int64
	// SharedCache, if set, is asked for what the local one lacks.
	SharedCache cache.Shared

	// watcher and handover are set by Watch.
	watcher  *watcher
	handover *handover
	// testBackend, if set, takes the place of the real one.
	testBackend Backend
}

// whyForced says why no earlier success counts, or is "".
func (c *Config) whyForced() string {
	switch {
	case c.Force:
		return "--force was given"
	case c.Isolate: // An earlier success proves nothing of the inputs.
		return "--isolate was given"
	}
	return ""
}

func (c *Config) isLocal() bool { return c.Remote == nil }

// worksOnOurFiles is false if the jobs read and write the files of the workers.
func (c *Config) worksOnOurFiles() bool { return c.isLocal() || c.Transfer }

// isStream is true also of a stream that has been read to its end.
func (c *Config) isStream() bool { return c.Input.Stream != nil || c.Input.Collected }
