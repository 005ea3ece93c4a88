package phrase_test

import (
	"testing"
	"time"

	"github.com/taskq/taskq/internal/text/phrase"
)

func TestPhrases(t *testing.T) {
	for want, got := range map[string]string{
		"0 jobs":             phrase.Count(0, "job"),
		"1 job":              phrase.Count(1, "job"),
		"a, b, c":            phrase.Some([]string{"a", "b", "c"}),
		"a, b, c and 1 more": phrase.Some([]string{"a", "b", "c", "d"}),
		"10m":                phrase.Duration(10 * time.Minute),
		"2h":                 phrase.Duration(2 * time.Hour),
		"1h10m":              phrase.Duration(70 * time.Minute),
		"1m30s":              phrase.Duration(90 * time.Second),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
