package schedule

import (
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // Containers often have no zone files.

	"github.com/taskq/taskq/internal/text/hint"
)

func loadZone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, hint.Errorf("use an IANA name with its capitals, such as Europe/Berlin, America/New_York or UTC",
			"unknown time zone %q", name)
	}
	return zone, nil
}

// LocalZone returns the IANA name of this machine's zone. It is "" if the zone
// has no name to be found; as Spec.TZ, that means the zone of whoever reads it.
func LocalZone() string {
	setting, isSet := os.LookupEnv("TZ")
	setting = strings.TrimPrefix(setting, ":")
	switch {
	case !isSet:
		setting = "/etc/localtime"
	case setting == "":
		return "UTC"
	}
	if filepath.IsAbs(setting) {
		return zoneOfFile(setting)
	}
	if _, err := time.LoadLocation(setting); err != nil {
		return "UTC" // The time package takes an unknown zone for UTC.
	}
	return setting
}

func zoneOfFile(path string) string {
	if _, err := os.Stat(path); err != nil {
		return "UTC"
	}
	if target, err := os.Readlink(path); err == nil {
		path = target
	}
	_, name, found := strings.Cut(path, "zoneinfo/")
	if !found {
		// Where localtime is a copy, Debian keeps the name beside it.
		text, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "timezone"))
		name = strings.TrimSpace(string(text))
	}
	if _, err := time.LoadLocation(name); err != nil {
		return ""
	}
	return name
}

// wallClock returns the time in UTC whose clock reads the same as t's.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant returns the first moment at which the clocks of zone read wall, or
// jump past it. time.Date leaves both cases open.
func instant(wall time.Time, zone *time.Location) time.Time {
	withOffsetOf := func(nearby time.Duration) time.Time {
		_, offset := wall.Add(nearby).In(zone).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	before, after := withOffsetOf(-24*time.Hour), withOffsetOf(24*time.Hour)
	switch {
	case wallClock(before).Equal(wall):
		return before
	case wallClock(after).Equal(wall):
		return after
	}
	jump, _ := before.ZoneBounds()
	return jump
}

// nextClockChange returns a moment later than t before which the offset of its
// zone stays the same, or the zero time if it always does.
func nextClockChange(t time.Time) time.Time {
	_, end := t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Past the end of its tables, the time package ends a leap year a day early.
		return end.Add(24 * time.Hour)
	}
	return end
}
