// Package schedule finds the ticks of an at, every or cron rule. It knows
// nothing of who runs them.
package schedule

import (
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

const shortestInterval = 100 * time.Millisecond

// Spec is a job's timing as its author wrote it. The zero Spec is "once, now".
type Spec struct {
	At           string
	Delay, Every time.Duration
	Cron, TZ     string
}

// Schedule is a valid Spec.
type Schedule struct {
	delay, every time.Duration
	at           *point    // nil without Spec.At
	cron         *calendar // nil without Spec.Cron
}

// Conflict refuses settings that exclude each other.
func (spec Spec) Conflict() error {
	switch {
	case spec.Cron != "" && spec.Every != 0:
		return hint.Errorf("keep one: cron follows the calendar, every counts from the first run",
			"cron and every exclude each other")
	case spec.At != "" && spec.Delay != 0:
		return hint.Errorf("keep one: at is a time of day or a date, delay counts from now",
			"at and delay exclude each other")
	}
	return nil
}

// New checks a Spec. Its errors carry hints.
func New(spec Spec) (*Schedule, error) {
	switch err := spec.Conflict(); {
	case err != nil:
		return nil, err
	case spec.Delay < 0:
		return nil, hint.Errorf("use a duration such as 30s", "delay %v is negative", spec.Delay)
	case spec.Every != 0 && spec.Every < shortestInterval:
		return nil, hint.Errorf("use 100ms or more", "every %v is too short an interval", spec.Every)
	}
	zone, err := loadZone(spec.TZ)
	if err != nil {
		return nil, err
	}
	s := &Schedule{delay: spec.Delay, every: spec.Every}
	if spec.At != "" {
		s.at, err = parsePoint(spec.At, zone)
		if err != nil {
			return nil, err
		}
	}
	if spec.Cron != "" {
		s.cron, err = parseCalendar(spec.Cron, zone)
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// First returns the first tick of a job that is submitted now. A past date is
// returned as it is. Times from at and cron have no monotonic reading, so they
// follow the wall clock. With cron, at or delay says when it comes into force.
func (s *Schedule) First(now time.Time) time.Time {
	start := now.Add(s.delay)
	if s.at != nil {
		start = s.at.resolve(now)
	}
	switch {
	case s.cron == nil:
		return start
	case start.After(now):
		return s.cron.next(start.Add(-time.Nanosecond))
	}
	return s.cron.next(now)
}

// Next returns the first tick later than after, given the first one, or the
// zero time if the schedule does not repeat.
func (s *Schedule) Next(first, after time.Time) time.Time {
	switch {
	case !s.Repeats():
		return time.Time{}
	case after.Before(first):
		return first
	case s.cron != nil:
		return s.cron.next(after)
	}
	// More than one step only where the gap overflows a Duration: 292 years.
	for after.Sub(first) >= s.every {
		first = first.Add(after.Sub(first).Truncate(s.every))
	}
	return first.Add(s.every)
}

// Repeats reports whether there is more than one tick.
func (s *Schedule) Repeats() bool { return s.every != 0 || s.cron != nil }
