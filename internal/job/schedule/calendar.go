package schedule

import (
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/taskq/taskq/internal/text/hint"
)

const (
	cronHint = `write minute, hour, day, month and weekday, as in "30 2 * * mon-fri", ` +
		"or @hourly, @daily, @weekly, @monthly or @yearly"
	allHours = 1<<24 - 1
	// searchYears spans the longest gap between two ticks: that between two 29ths
	// of February on the same weekday.
	searchYears = 41
)

// calendar is a cron rule in a zone.
type calendar struct {
	// rule is only ever given wall clocks, as times in UTC. In a real zone the
	// library loses a day whose midnight is skipped.
	rule *cron.SpecSchedule
	zone *time.Location
}

func parseCalendar(text string, zone *time.Location) (*calendar, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	switch {
	case strings.Contains(clean, "tz="):
		return nil, hint.Errorf("name the zone with tz", "cron %q holds a time zone", text)
	case strings.HasPrefix(clean, "@every"):
		return nil, hint.Errorf("use every for an interval", "cron %q is not a calendar rule", text)
	}
	parsed, err := parseCrontab(clean)
	if err != nil {
		return nil, hint.Errorf(cronHint, "bad cron %q: %w", text, err)
	}
	rule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, hint.Errorf(cronHint, "cron %q is not a calendar rule", text)
	}
	rule.MaxSearchYears = searchYears
	if rule.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, hint.Errorf("check that the month has that day", "cron %q never fires", text)
	}
	return &calendar{rule, zone}, nil
}

// next returns the first tick later than after. A rule for every hour keeps
// its pace through a clock change. A rule that names hours fires once for each
// reading of the clock, also one that a change skips or repeats.
func (c *calendar) next(after time.Time) time.Time {
	after = after.Round(0).In(c.zone)
	if c.rule.Hour&allHours == allHours {
		return c.nextReading(after)
	}
	for wall := c.rule.Next(wallClock(after)); !wall.IsZero(); wall = c.rule.Next(wall) {
		if tick := instant(wall, c.zone); tick.After(after) {
			return tick
		}
	}
	return time.Time{}
}

// nextReading returns the first moment later than after at which the clocks
// show a time of the rule. It tries each stretch between two clock changes in turn.
func (c *calendar) nextReading(after time.Time) time.Time {
	for from := after.Add(time.Nanosecond); ; {
		wall := wallClock(from)
		match := c.rule.Next(wall.Add(-time.Nanosecond))
		if match.IsZero() {
			return match
		}
		tick, change := from.Add(match.Sub(wall)), nextClockChange(from)
		if change.IsZero() || tick.Before(change) {
			return tick
		}
		from = change
	}
}
