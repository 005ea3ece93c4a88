package queue

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/job/schedule"
	"github.com/taskq/taskq/internal/text/shell"
)

// Command is how a job's process starts.
type Command = command.Spec

// Spec is what to run, and when.
type Spec struct {
	Command

	Retries      int           `json:"retries,omitempty"`
	Backoff      time.Duration `json:"backoff,omitempty"`
	AllowFailure bool          `json:"allow_failure,omitempty"`
	NoRerun      bool          `json:"no_rerun,omitempty"`

	// Needs names the jobs that must have succeeded first.
	Needs []Text `json:"needs,omitempty"`
	// Matrices are those whose members are among Needs because the matrix was named.
	Matrices []Text `json:"matrices,omitempty"`
	// Priority is from -MostPriority to MostPriority. The higher starts first.
	Priority int `json:"priority,omitempty"`
	// Keep is how long runs are remembered. Zero is DefaultKeep.
	Keep time.Duration `json:"keep,omitempty"`

	// Expects names the variables that the command needs and its submitter had.
	// Their values may be secret, so they stay behind, and the worker must have its own.
	Expects []string `json:"expects,omitempty"`

	Limits Limits `json:"limits,omitzero"`
	// Late, if set, is how long after it was due a run must have started.
	Late time.Duration `json:"late,omitempty"`
	// Environment names the stored variables that the job gets in place of its worker's.
	Environment string `json:"environment,omitempty"`

	Origin Origin  `json:"origin,omitzero"`
	When   When    `json:"when,omitzero"`
	Remote *Remote `json:"remote,omitempty"`
}

// SpecOf returns what the queue keeps of a job.
func SpecOf(j *job.Job) Spec {
	spec := Spec{
		Command: j.Process(), Retries: j.Retries, Backoff: j.Backoff, AllowFailure: j.AllowFailure, NoRerun: j.NoRerun,
		Priority: j.Priority, Keep: j.Keep, Late: j.Late,
		When: When{At: j.At, Delay: j.Delay, Every: j.Every, Cron: j.Cron, TZ: j.TZ, Times: j.Times},
	}
	for _, need := range j.Needs {
		spec.Needs = append(spec.Needs, Text(need))
	}
	if j.OnlyGathers() && len(j.Needs) > 0 {
		spec.Command = Command{Cmd: "true"}
	}
	return spec
}

// NoteVariables brings Expects up to date with the command and this process's environment.
func (s *Spec) NoteVariables() {
	earlier := s.Expects
	s.Expects = nil
	if s.Argv != nil || s.BareEnv || s.Environment != "" || !strings.Contains(s.Cmd, "$") {
		return
	}
	for _, name := range shell.Parse(s.Cmd).RequiredVariables() {
		_, isSet := os.LookupEnv(name)
		if (isSet || slices.Contains(earlier, name)) && !isAlwaysGiven(name) && !hasVariable(s.Env, name) {
			s.Expects = append(s.Expects, name)
		}
	}
}

// MissingVariable returns the first of Expects that is in none of the lists of NAME=value pairs, or "".
func (s *Spec) MissingVariable(lists ...[]string) string {
	for _, name := range s.Expects {
		if !slices.ContainsFunc(lists, func(pairs []string) bool { return hasVariable(pairs, name) }) {
			return name
		}
	}
	return ""
}

func hasVariable(pairs []string, name string) bool {
	return slices.ContainsFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// isAlwaysGiven reports whether a job gets the variable from its shell or from taskq.
func isAlwaysGiven(name string) bool {
	return slices.Contains([]string{"PWD", "OLDPWD", "PATH", "SHLVL", "_"}, name) || strings.HasPrefix(name, "TASKQ_")
}

// storedSpec is a Spec whose command's strings are escaped as a Text is. Records hold
// one in its place, since encoding/json scans all text twice that a method handles.
type storedSpec Spec

func (s Spec) stored() storedSpec {
	s.Command = s.MapText(escape)
	return storedSpec(s)
}

func (s storedSpec) restored() (spec Spec, err error) {
	s.Command = s.MapText(func(escaped string) string {
		text, damage := unescape(escaped)
		err = cmp.Or(err, damage)
		return text
	})
	return Spec(s), err
}

// MarshalJSON keeps the command's bytes even if they are not UTF-8.
func (s Spec) MarshalJSON() ([]byte, error) { return json.Marshal(s.stored()) }

// UnmarshalJSON is the reverse of MarshalJSON.
func (s *Spec) UnmarshalJSON(data []byte) (err error) {
	var stored storedSpec
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*s, err = stored.restored()
	return err
}

// MostPriority bounds a job's priority, and so the number of ready queues in a pool.
const MostPriority = 100

// Origin is where a job was written. It changes nothing of how the job runs.
type Origin struct {
	// Host and File, an absolute path, name the jobfile that it was added from.
	Host Text `json:"host,omitempty"`
	File Text `json:"file,omitempty"`
	// Matrix is the name of the matrix of which it is a member.
	Matrix Text `json:"matrix,omitempty"`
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
	// Stdin and Files are what the worker is to fetch from the submitter.
	Stdin *Content `json:"stdin,omitempty"`
	Files *Files   `json:"transfer,omitempty"`
}

// Repeats reports whether the job has ticks.
func (s *Spec) Repeats() bool { return s.When.Every != 0 || s.When.Cron != "" }

func (w When) schedule() (*schedule.Schedule, error) {
	return schedule.New(schedule.Spec{At: w.At, Delay: w.Delay, Every: w.Every, Cron: w.Cron, TZ: w.TZ})
}

// Text is a string that keeps its bytes in JSON even if they are not UTF-8.
type Text string

// MarshalText escapes t as in a Go string, without the quotes.
func (t Text) MarshalText() ([]byte, error) { return []byte(escape(string(t))), nil }

// UnmarshalText is the reverse of MarshalText.
func (t *Text) UnmarshalText(escaped []byte) error {
	text, err := unescape(string(escaped))
	*t = Text(text)
	return err
}

func escape(text string) string {
	if isPlain(text) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

func unescape(escaped string) (string, error) {
	if isPlain(escaped) {
		return escaped, nil
	}
	return strconv.Unquote(`"` + escaped + `"`)
}

// isPlain is true of most text, which is its own escaped form and needs no copy.
func isPlain(text string) bool {
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			return false
		}
	}
	return true
}
