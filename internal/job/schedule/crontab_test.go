package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// plainField is a random field, with the values that it means.
type plainField struct {
	text string
	has  [60]bool
}

// randomField counts each range out value by value. name is nil for a field that has no names.
func randomField(random *rand.Rand, first, last int, name func(int) string) (f plainField) {
	pick := func() (int, string) {
		value := first + random.IntN(last-first+1)
		if name != nil && random.IntN(2) == 0 {
			return value, []string{name(value), strings.ToUpper(name(value)[:3])}[random.IntN(2)]
		}
		return value, strconv.Itoa(value)
	}
	var terms []string
	for range 1 + random.IntN(3)/2 {
		from, to, step, text := first, last, 1, "*"
		kind := random.IntN(4)
		if kind < 2 {
			from, text = pick()
			to = from
		}
		if kind == 1 {
			var end string
			to, end = pick()
			text += "-" + end
		}
		if kind > 0 && random.IntN(3) == 0 {
			step = 1 + random.IntN([]int{4, last + 5}[random.IntN(2)])
			text += "/" + strconv.Itoa(step)
		}
		for n, value := 0, from; ; n++ {
			f.has[value] = f.has[value] || n%step == 0
			if value == to {
				break
			}
			value++
			if value > last {
				value = first
			}
		}
		terms = append(terms, text)
	}
	f.text = strings.Join(terms, ",")
	return f
}

type plainRule struct{ minute, hour, day, month, weekday plainField }

func randomRule(random *rand.Rand) *plainRule {
	r := &plainRule{
		minute:  randomField(random, 0, 59, nil),
		hour:    randomField(random, 0, 23, nil),
		day:     randomField(random, 1, 31, nil),
		month:   randomField(random, 1, 12, func(n int) string { return time.Month(n).String() }),
		weekday: randomField(random, 0, 6, func(n int) string { return time.Weekday(n).String() }),
	}
	if random.IntN(8) == 0 {
		r.weekday.text += ",7"
		r.weekday.has[time.Sunday] = true
	}
	return r
}

func (r *plainRule) String() string {
	return fmt.Sprint(r.minute.text, " ", r.hour.text, " ", r.day.text, " ", r.month.text, " ", r.weekday.text)
}

// matches is crontab(5).
func (r *plainRule) matches(wall time.Time) bool {
	if !r.minute.has[wall.Minute()] || !r.hour.has[wall.Hour()] || !r.month.has[wall.Month()] {
		return false
	}
	if r.day.text[0] == '*' || r.weekday.text[0] == '*' {
		return r.day.has[wall.Day()] && r.weekday.has[wall.Weekday()]
	}
	return r.day.has[wall.Day()] || r.weekday.has[wall.Weekday()]
}

// ticks looks at the clock every minute; walls holds what it shows from start on.
// A rule that names hours answers once to each time that the clock reaches or passes.
func (r *plainRule) ticks(start time.Time, walls []time.Time) (ticks []time.Time) {
	everyHour := !slices.Contains(r.hour.has[:24], false)
	reached := walls[0]
	for i := 1; i < len(walls); i++ {
		fires := everyHour && r.matches(walls[i])
		for !everyHour && reached.Before(walls[i]) {
			reached = reached.Add(time.Minute)
			fires = fires || r.matches(reached)
		}
		if fires {
			ticks = append(ticks, start.Add(time.Duration(i)*time.Minute))
		}
	}
	return ticks
}

func TestCronAgreesWithAReadingOfEveryMinute(t *testing.T) {
	const minutes, rulesPerChange = 9 * 24 * 60, 20
	// Cairo, Santiago, Havana, Beirut and the Azores change at midnight, Lord Howe
	// by half an hour and Troll by two.
	for seed, name := range []string{
		"Africa/Cairo", "America/Santiago", "America/Havana", "Asia/Beirut", "Atlantic/Azores",
		"Australia/Lord_Howe", "Antarctica/Troll", "Europe/Berlin",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			zone, err := time.LoadLocation(name)
			if err != nil {
				t.Fatal(err)
			}
			random, compared := rand.New(rand.NewPCG(uint64(seed), 0)), 0
			change := time.Date(2027, 1, 15, 0, 0, 0, 0, zone)
			for range 2 {
				_, change = change.ZoneBounds()
				start := change.Add(-minutes / 2 * time.Minute)
				walls := make([]time.Time, minutes)
				for i := range walls {
					now := start.Add(time.Duration(i) * time.Minute)
					walls[i] = time.Date(now.Year(), now.Month(), now.Day(), now.Hour(), now.Minute(), 0, 0, time.UTC)
				}
				for range rulesPerChange {
					rule := randomRule(random)
					want := rule.ticks(start, walls)
					checkTicks(t, Spec{Cron: rule.String(), TZ: name}, start, start.Add(minutes*time.Minute), want)
					compared += len(want)
				}
			}
			if compared < minutes {
				t.Errorf("only %d ticks were compared", compared)
			}
		})
	}
}

// checkTicks asks for each tick at the one before it, and again at the last moment.
func checkTicks(t *testing.T, spec Spec, start, end time.Time, want []time.Time) {
	t.Helper()
	s, err := New(spec)
	if err != nil {
		if len(want) > 0 || !strings.Contains(err.Error(), "never fires") {
			t.Fatal(err)
		}
		return
	}
	first := s.First(start)
	got := first
	for _, tick := range want {
		if late := s.Next(first, tick.Add(-time.Nanosecond)); !got.Equal(tick) || !late.Equal(tick) {
			t.Fatalf("%q: got %v and %v, want %v", spec.Cron, got, late, tick)
		}
		got = s.Next(first, got)
	}
	if got.Before(end) {
		t.Fatalf("%q: an extra tick at %v", spec.Cron, got)
	}
}
