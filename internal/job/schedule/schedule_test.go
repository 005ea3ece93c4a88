package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

func mustNew(t *testing.T, spec Spec) *Schedule {
	t.Helper()
	s, err := New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func timeOf(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTicks(t *testing.T) {
	const berlin = "Europe/Berlin"
	for _, c := range []struct {
		name      string
		spec      Spec
		now, want string
	}{
		{"now", Spec{}, "2027-01-05T10:00:00Z", "2027-01-05T10:00:00Z"},
		{"delay", Spec{Delay: time.Minute}, "2027-01-05T10:00:00Z", "2027-01-05T10:01:00Z"},
		{"time today", Spec{At: "14:30", TZ: berlin}, "2027-01-05T10:00:00Z", "2027-01-05T14:30:00+01:00"},
		{"time tomorrow", Spec{At: "9:05", TZ: berlin}, "2027-01-31T10:00:00Z", "2027-02-01T09:05:00+01:00"},
		{"today in the zone", Spec{At: "23:00", TZ: "America/New_York"}, "2027-01-05T02:00:00Z",
			"2027-01-04T23:00:00-05:00"},
		{"twelve hours", Spec{At: "2:30 pm", TZ: "utc"}, "2027-01-05T10:00:00Z", "2027-01-05T14:30:00Z"},
		{"date", Spec{At: "2027-07-01", TZ: berlin}, "2027-01-05T10:00:00Z", "2027-07-01T00:00:00+02:00"},
		{"slashes", Spec{At: "2027/07/01 9:00", TZ: berlin}, "2027-01-05T10:00:00Z", "2027-07-01T09:00:00+02:00"},
		{"past date", Spec{At: " 2020-01-05  14:30 ", TZ: berlin}, "2027-01-05T10:00:00Z", "2020-01-05T14:30:00+01:00"},
		{"offset beats zone", Spec{At: "2027-01-05t14:30:00.5z", TZ: berlin}, "2027-01-05T10:00:00Z",
			"2027-01-05T14:30:00.5Z"},
		{"skipped time", Spec{At: "2027-03-28 02:30", TZ: berlin}, "2027-01-05T10:00:00Z", "2027-03-28T03:00:00+02:00"},
		{"repeated time", Spec{At: "2027-10-31 02:30", TZ: berlin}, "2027-01-05T10:00:00Z",
			"2027-10-31T02:30:00+02:00"},
		{"every after at", Spec{At: "14:30", Every: time.Hour, TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-05T14:30:00Z 2027-01-05T15:30:00Z"},
		{"cron from a date", Spec{At: "2027-02-01", Cron: "@DAILY", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-02-01T00:00:00Z 2027-02-02T00:00:00Z"},
		{"day or weekday", Spec{Cron: "0 0 13 * FRI", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-08T00:00:00Z 2027-01-13T00:00:00Z 2027-01-15T00:00:00Z"},
		{"day with a star and weekday", Spec{Cron: "0 0 */2 * 1", TZ: "UTC"}, "2027-01-01T00:00:00Z",
			"2027-01-11T00:00:00Z 2027-01-25T00:00:00Z 2027-02-01T00:00:00Z"},
		{"step past the range", Spec{Cron: "*/60 * * * *", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-05T11:00:00Z 2027-01-05T12:00:00Z"},
		{"last day", Spec{Cron: "0 0 L * *", TZ: "UTC"}, "2028-01-05T10:00:00Z",
			"2028-01-31T00:00:00Z 2028-02-29T00:00:00Z"},
		{"days before the last", Spec{Cron: "0 0 L-2 * *", TZ: "UTC"}, "2028-01-05T10:00:00Z",
			"2028-01-29T00:00:00Z 2028-02-27T00:00:00Z"},
		{"working days", Spec{Cron: "0 0 16W,LW * *", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-15T00:00:00Z 2027-01-29T00:00:00Z"},
		{"second Monday", Spec{Cron: "0 0 * * 1#2", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-11T00:00:00Z 2027-02-08T00:00:00Z"},
		{"last Friday", Spec{Cron: "0 0 ? * 5L", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-29T00:00:00Z 2027-02-26T00:00:00Z"},
		{"whole names", Spec{Cron: "0 0 * July Monday,Tues", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-07-05T00:00:00Z 2027-07-06T00:00:00Z"},
		{"step over the weekend", Spec{Cron: "0 0 * * Thu-Tue/2", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-07T00:00:00Z 2027-01-09T00:00:00Z 2027-01-11T00:00:00Z 2027-01-14T00:00:00Z"},
		{"day without a midnight", Spec{Cron: "15 * * * 5", TZ: "Africa/Cairo"}, "2027-04-26T00:00:00Z",
			"2027-04-30T01:15:00+03:00 2027-04-30T02:15:00+03:00"},
		{"end of a far leap year", Spec{Cron: "0 * 1 1 *", TZ: berlin}, "2040-12-30T00:00:00Z",
			"2041-01-01T00:00:00+01:00 2041-01-01T01:00:00+01:00"},
		{"fifth Monday of February", Spec{Cron: "0 0 * 2 mon#5", TZ: "UTC"}, "2070-01-01T00:00:00Z",
			"2072-02-29T00:00:00Z 2112-02-29T00:00:00Z"},
		{"Sunday as 7", Spec{Cron: "0\t0  * * 7", TZ: "UTC"}, "2027-01-05T10:00:00Z",
			"2027-01-10T00:00:00Z 2027-01-17T00:00:00Z"},
		{"leap day", Spec{Cron: "0 0 29 2 *", TZ: "UTC"}, "2095-01-01T00:00:00Z",
			"2096-02-29T00:00:00Z 2104-02-29T00:00:00Z"},
		{"daily in spring", Spec{Cron: "30 2 * * *", TZ: berlin}, "2027-03-27T00:00:00Z",
			"2027-03-27T02:30:00+01:00 2027-03-28T03:00:00+02:00 2027-03-29T02:30:00+02:00"},
		{"daily in autumn", Spec{Cron: "30 2 * * *", TZ: berlin}, "2027-10-30T00:00:00Z",
			"2027-10-30T02:30:00+02:00 2027-10-31T02:30:00+02:00 2027-11-01T02:30:00+01:00"},
		{"asked within the repeated hour", Spec{Cron: "30 2 * * *", TZ: berlin}, "2027-10-31T02:10:00+01:00",
			"2027-11-01T02:30:00+01:00 2027-11-02T02:30:00+01:00"},
		{"hourly in autumn", Spec{Cron: "30 * * * *", TZ: berlin}, "2027-10-31T02:00:00+02:00",
			"2027-10-31T02:30:00+02:00 2027-10-31T02:30:00+01:00 2027-10-31T03:30:00+01:00"},
		{"hourly in spring", Spec{Cron: "30 * * * *", TZ: berlin}, "2027-03-28T01:00:00+01:00",
			"2027-03-28T01:30:00+01:00 2027-03-28T03:30:00+02:00"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, want := mustNew(t, c.spec), strings.Fields(c.want)
			first := s.First(timeOf(t, c.now))
			tick := first
			for _, text := range want {
				if !tick.Equal(timeOf(t, text)) {
					t.Fatalf("got %v, want %s", tick, text)
				}
				tick = s.Next(first, tick)
			}
			if repeats := len(want) > 1; s.Repeats() != repeats || tick.IsZero() == repeats {
				t.Errorf("Repeats is %t and the next tick %v", s.Repeats(), tick)
			}
		})
	}
}

func TestDailyJobRunsOnceEveryDay(t *testing.T) {
	// Santiago and Havana change at midnight, Lord Howe by half an hour.
	zones := []string{
		"Europe/Berlin", "America/New_York", "America/Santiago", "America/Havana",
		"Australia/Lord_Howe", "Asia/Kathmandu",
	}
	rules := []string{"@daily", "30 0 * * *", "30 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"}
	for _, zone := range zones {
		for _, rule := range rules {
			s := mustNew(t, Spec{Cron: rule, TZ: zone})
			first := s.First(timeOf(t, "2027-01-01T00:00:00Z"))
			year, month, day := first.Date()
			for n, tick := 0, first; n < 2*366; n, tick = n+1, s.Next(first, tick) {
				want := time.Date(year, month, day+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
				if tick.Format(time.DateOnly) != want {
					t.Fatalf("%s in %s: tick %d is %v, want one on %s", rule, zone, n, tick, want)
				}
			}
		}
	}
}

func TestEveryNeitherDriftsNorCatchesUp(t *testing.T) {
	const interval = 200 * time.Millisecond
	s := mustNew(t, Spec{Every: interval})
	first := s.First(time.Now())
	for late, ticks := range map[time.Duration]time.Duration{-time.Hour: 0, 0: 1, interval - 1: 1, interval: 2,
		time.Hour + 7: 18_001} {
		if got := s.Next(first, first.Add(late)).Sub(first); got != ticks*interval {
			t.Errorf("%v after the first tick, the next is at %v", late, got)
		}
	}
	now := timeOf(t, "2027-01-05T10:00:00.1Z")
	if got := s.Next(timeOf(t, "1027-01-05T10:00:00Z"), now).Sub(now); got != interval/2 {
		t.Errorf("a thousand years on, the next tick is in %v", got)
	}
}

func TestOnlyDelaysFollowTheMonotonicClock(t *testing.T) {
	for spec, want := range map[Spec]bool{{Delay: time.Hour}: true, {Every: time.Hour}: true, {At: "14:30"}: false,
		{Cron: "@hourly"}: false, {Cron: "@daily"}: false} {
		if tick := mustNew(t, spec).First(time.Now()); strings.Contains(tick.String(), "m=") != want {
			t.Errorf("%+v: got %v", spec, tick)
		}
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[Spec]string{
		{Cron: "@daily", Every: time.Hour}: "exclude each other",
		{At: "14:30", Delay: time.Hour}:    "exclude each other",
		{Delay: -1}:                        "negative",
		{Every: shortestInterval - 1}:      "too short",
		{At: "25:00"}:                      "not a time",
		{At: "01/02/2027 10:00"}:           "not a time",
		{At: "2027-02-30"}:                 "not a time",
		{TZ: "Europe/Atlantis"}:            "unknown time zone",
		{Cron: "* * * *"}:                  "bad cron",
		{Cron: "0 * * * * *"}:              "bad cron",
		{Cron: "61 * * * *"}:               "bad cron",
		{Cron: "*/0 * * * *"}:              "bad cron",
		{Cron: "0 0 * * Mondays"}:          `the weekday must be from 0 to 7 or a name, not "mondays"`,
		{Cron: "0 0 * * 1#6"}:              "must be 1-5",
		{Cron: "0 0 * * L"}:                "the weekday must be",
		{Cron: "0 , * * *"}:                "names no hour",
		{Cron: "@reboot"}:                  "bad cron",
		{Cron: "@triggered"}:               "not a calendar rule",
		{Cron: "@every 5m"}:                "not a calendar rule",
		{Cron: "CRON_TZ=UTC 0 0 * * *"}:    "holds a time zone",
		{Cron: "0 0 31 2 *"}:               "never fires",
	} {
		if _, err := New(spec); err == nil || !strings.Contains(err.Error(), want) || hint.Of(err) == "" {
			t.Errorf("%+v: got %v with hint %q, want %q", spec, err, hint.Of(err), want)
		}
	}
	mustNew(t, Spec{Every: shortestInterval})
}

func FuzzNew(f *testing.F) {
	for at, rule := range map[string]string{
		"14:30": "*/5 1-3 * jan mon-fri", "2027-01-05T14:30:00+01:00": "@weekly", "": "0 22-2 1,15 * ?",
	} {
		if _, err := New(Spec{At: at, Cron: rule}); err != nil {
			f.Errorf("a seed that is refused checks nothing: %v", err)
		}
		f.Add(at, rule)
	}
	f.Fuzz(func(t *testing.T, at, rule string) {
		s, err := New(Spec{At: at, Cron: rule, TZ: "Europe/Berlin"})
		if err != nil || !s.Repeats() {
			return
		}
		first := s.First(time.Unix(1_800_000_000, 0))
		if next := s.Next(first, first); !next.After(first) {
			t.Errorf("%v is followed by %v", first, next)
		}
	})
}
