package run

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/taskq/taskq/internal/display"
	"github.com/taskq/taskq/internal/display/outdir"
	"github.com/taskq/taskq/internal/record"
)

// reports are the files that a run writes. Any may be nil.
type reports struct {
	log   *record.Log
	junit *record.JUnit
	dir   *outdir.Dir
}

// ReserveReport comes before the jobs are read, so that a signal or an error at
// that time leaves a JUnit report too.
func (c *Config) ReserveReport() {
	if c.JUnitPath != "" && c.JUnitPath != c.LogPath {
		record.ReserveJUnit(c.JUnitPath)
	}
}

func (s *session) openReports() (ok bool) {
	var err error
	if path := s.config.LogPath; path != "" {
		s.reports.log, err = record.OpenLog(path, s.config.Resume, s.setup())
	}
	if s.config.KeepOpen && s.reports.log != nil {
		s.reports.log.ExpectRestarts()
	}
	if s.config.Resume && err == nil {
		s.reports.log.Distrust(isOutOfDate(s.checker))
	}
	if path := s.config.JUnitPath; path != "" && err == nil {
		s.reports.junit, err = record.NewJUnit(path, s.config.Output.Path)
	}
	if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen {
		s.fail(err)
	} else if err != nil {
		s.refuse(err)
	}
	return err == nil && s.openOutputDir()
}

func (s *session) log(event display.Event) {
	if err := s.reports.log.Observe(event); err != nil {
		s.fail(err)
	}
}

func (s *session) show(event display.Event) {
	tail := s.output.Observe(event)
	if s.view != nil {
		s.view.Observe(event)
	}
	if s.reports.junit != nil {
		s.reports.junit.Observe(event, []byte(tail))
	}
}

func (s *session) closeReports() {
	if s.reports.dir != nil {
		s.reports.dir.Close()
	}
	var logErr, junitErr error
	if s.reports.log != nil {
		logErr = s.reports.log.Close()
	}
	if s.reports.junit != nil {
		s.reports.junit.Resumed(s.feeder.given - s.feeder.admitted)
		result := s.snapshot()
		if err := cmp.Or(result.Input, result.Internal, logErr); err != nil {
			s.reports.junit.Fail(err)
		}
		junitErr = s.reports.junit.Close(s.output.Mask)
	}
	if err := cmp.Or(logErr, junitErr); err != nil {
		s.fail(err)
	}
}
