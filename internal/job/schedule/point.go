package schedule

import (
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

// point is the value of at: an instant, or a time of day in a zone.
type point struct {
	time time.Time
	// daily is set for a time of day. Only the clock of time then counts.
	daily *time.Location
}

func parsePoint(text string, zone *time.Location) (*point, error) {
	clean := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if strings.IndexByte(clean, '/') == len("2006") { // With the year first, slashes are not ambiguous.
		clean = strings.Replace(clean, "/", "-", 2)
	}
	if len(clean) > len(time.DateOnly) && clean[len(time.DateOnly)] == 'T' {
		clean = strings.Replace(clean, "T", " ", 1)
	}
	if wall, err := time.Parse(time.DateOnly, clean); err == nil {
		return &point{time: instant(wall, zone)}, nil
	}
	for _, clock := range [...]string{"15:04", "15:04:05", "3:04PM", "3:04 PM", "3PM", "3 PM"} {
		if wall, err := time.Parse(clock, clean); err == nil {
			return &point{time: wall, daily: zone}, nil
		}
		dated := time.DateOnly + " " + clock
		if wall, err := time.Parse(dated, clean); err == nil {
			return &point{time: instant(wall, zone)}, nil
		}
		for _, offset := range [...]string{"Z07:00", " Z07:00", "Z0700", " Z0700"} {
			if exact, err := time.Parse(dated+offset, clean); err == nil {
				return &point{time: exact}, nil
			}
		}
	}
	return nil, hint.Errorf("write 14:30, 2027-01-05 14:30 or 2027-01-05T14:30:00Z; "+
		"name a zone with --tz, or tz in a jobfile", "%q is not a time", text)
}

// resolve returns the instant, or the next occurrence of the time of day.
func (p *point) resolve(now time.Time) time.Time {
	if p.daily == nil {
		return p.time
	}
	year, month, day := now.In(p.daily).Date()
	hour, minute, second := p.time.Clock()
	for ; ; day++ {
		wall := time.Date(year, month, day, hour, minute, second, p.time.Nanosecond(), time.UTC)
		if next := instant(wall, p.daily); !next.Before(now) {
			return next
		}
	}
}
