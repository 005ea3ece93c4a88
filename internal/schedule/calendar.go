package schedule

import (
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/taskq/taskq/internal/hint"
)

const (
	cronHint = `write minute, hour, day, month and weekday, as in "30 2 * * mon-fri", or @hourly, @daily, @weekly, @monthly or @yearly`
	allHours = 1<<24 - 1
	// searchYears spans the longest gap between two 29ths of February.
	searchYears = 9
)

// calendar is a cron rule in a zone.
type calendar struct {
	// rule has no zone of its own: it reads the clock of the time it is given.
	rule *cron.SpecSchedule
	zone *time.Location
}

func parseCalendar(text string, zone *time.Location) (*calendar, error) {
	clean := strings.Join(strings.Fields(text), " ")
	if strings.HasPrefix(clean, "@") {
		clean = strings.ToLower(clean)
	}
	switch {
	case strings.Contains(clean, "TZ="):
		return nil, hint.Errorf("name the zone with tz", "cron %q holds a time zone", text)
	case strings.HasPrefix(clean, "@every"):
		return nil, hint.Errorf("use every for an interval", "cron %q is not a calendar rule", text)
	}
	// DowOrDom is crontab's rule: given a day and a weekday, either one matches.
	parser := cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)
	parsed, err := parser.Parse(clean)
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
		return c.rule.Next(after)
	}
	for wall := c.rule.Next(wallClock(after)); !wall.IsZero(); wall = c.rule.Next(wall) {
		if tick := instant(wall, c.zone); tick.After(after) {
			return tick
		}
	}
	return time.Time{}
}
