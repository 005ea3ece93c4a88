package queue

import (
	"strconv"
	"time"

	"github.com/taskq/taskq/internal/schedule"
)

// Spec is what to run, and when.
type Spec struct {
	// Cmd only describes the job when Argv is set.
	Cmd   Text   `json:"cmd"`
	Argv  []Text `json:"argv,omitempty"`
	Env   []Text `json:"env,omitempty"`
	Dir   Text   `json:"dir,omitempty"`
	Shell Text   `json:"shell,omitempty"`

	Timeout      time.Duration `json:"timeout,omitempty"`
	Retries      int           `json:"retries,omitempty"`
	Backoff      time.Duration `json:"backoff,omitempty"`
	AllowFailure bool          `json:"allow_failure,omitempty"`
	NoRerun      bool          `json:"no_rerun,omitempty"`

	When   When    `json:"when,omitzero"`
	Remote *Remote `json:"remote,omitempty"`
}

// When is a job's schedule. The zero value is once, now.
type When struct {
	At    string        `json:"at,omitempty"`
	Delay time.Duration `json:"delay,omitempty"`
	Every time.Duration `json:"every,omitempty"`
	Cron  string        `json:"cron,omitempty"`
	TZ    string        `json:"tz,omitempty"`
	Times int           `json:"times,omitempty"`
}

// Remote marks one attempt of a remote run. Its submitter reads all of its
// output and deletes it.
type Remote struct {
	Submitter string `json:"submitter"`
	// Name and Attempt are what the job sees in its environment.
	Name    Text `json:"name,omitempty"`
	Attempt int  `json:"attempt"`
	// OnePipe keeps the order of stdout and stderr, as one stream.
	OnePipe bool `json:"one_pipe,omitempty"`
}

// Repeats reports whether the job has ticks.
func (s *Spec) Repeats() bool { return s.When.Every != 0 || s.When.Cron != "" }

func (w When) schedule() (*schedule.Schedule, error) {
	return schedule.New(schedule.Spec{At: w.At, Delay: w.Delay, Every: w.Every, Cron: w.Cron, TZ: w.TZ})
}

// Text is a string that keeps its bytes in JSON even if they are not UTF-8.
type Text string

// MarshalText escapes t as in a Go string, without the quotes.
func (t Text) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(t))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText is the reverse of MarshalText.
func (t *Text) UnmarshalText(escaped []byte) error {
	text, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = Text(text)
	return err
}

// Convert changes a list of strings to Texts, or back.
func Convert[To, From ~string](from []From) []To {
	var to []To
	for _, s := range from {
		to = append(to, To(s))
	}
	return to
}
