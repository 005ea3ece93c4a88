package runlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/runner"
)

const (
	// Version rises only when an older taskq would misread the log. A new
	// field does not need that.
	Version = 1
	// HeaderPrefix begins every header, and so the file.
	HeaderPrefix = `{"taskq_log":`
)

// Header is the line that opens each run.
type Header struct {
	Version int       `json:"taskq_log"`
	Start   time.Time `json:"start"`
	// Salt is the same in all of a file's headers. It keeps a table of guesses
	// at a job's environment from serving for more than one log.
	Salt string `json:"salt"`
	// Dir is the run's directory, as seen from the log's. A run that lacks it has no facts beyond Identity.
	Dir string `json:"dir,omitempty"`
	Setup
}

// Setup is what a report or a resume has to know of a run beyond its records.
type Setup struct {
	// Limit is -j at the start. It is nil where make or the workers had a say.
	Limit   *int      `json:"limit,omitempty"`
	Order   job.Order `json:"order,omitempty"`
	Shard   *shard.ID `json:"shard,omitempty"`
	Resumes bool      `json:"resumes,omitempty"`
	// Blocks is a hash of the command whose input the run cuts into blocks.
	Blocks string `json:"blocks,omitempty"`
}

// Record is an attempt that ended, or a job that ended without one.
type Record struct {
	Name    string        `json:"name"`
	Cmd     string        `json:"cmd"`
	Status  runner.Status `json:"status"`
	Exit    int           `json:"exit"`
	Reason  string        `json:"reason,omitempty"`
	Attempt int           `json:"attempt"`
	Due     *time.Time    `json:"due"`
	Start   *time.Time    `json:"start"`
	End     time.Time     `json:"end"`
	Ready   *time.Time    `json:"ready,omitempty"`

	// CPU is in seconds, and Memory the peak in bytes. A zero was not measured.
	CPU    float64 `json:"cpu,omitempty"`
	Memory int64   `json:"memory,omitempty"`

	Job          int      `json:"job"`
	Slot         int      `json:"slot,omitempty"`
	Slots        int      `json:"slots,omitempty"`
	Worker       string   `json:"worker,omitempty"`
	Needs        []string `json:"needs,omitempty"`
	Service      bool     `json:"service,omitempty"`
	AllowFailure bool     `json:"allow_failure,omitempty"`
	Retrying     bool     `json:"retrying,omitempty"`
	UpToDate     bool     `json:"up_to_date,omitempty"`
	Cached       bool     `json:"cached,omitempty"`
	Stdout       string   `json:"stdout,omitempty"`
	Stderr       string   `json:"stderr,omitempty"`

	Facts
	// Printed is set in the record of a success whose stdout is its result.
	Printed *Printed `json:"printed,omitempty"`
	// Cuts lists the offsets at which blocks have ended early since the record before, up to CutTo.
	Cuts  []int64 `json:"cuts,omitempty"`
	CutTo int64   `json:"cut_to,omitempty"`
	// CleanupsDue lists the jobs with a cleanup that have started since the
	// record before. A service may be killed long before it has a record of its own.
	CleanupsDue []Identity `json:"cleanups_due,omitempty"`
	// CleanupOf is set in the record of a cleanup.
	CleanupOf *Identity `json:"cleanup_of,omitempty"`
}

// IsSuccessfulCleanup is true of a record that says nothing of any job but that it is cleaned up.
func (r *Record) IsSuccessfulCleanup() bool { return r.CleanupOf != nil && r.Status == runner.OK }

// Identity is what makes a job the same one from run to run.
type Identity struct {
	Hash string `json:"hash"`
	// Copy is the job's number among identical ones, from 1. It is zero where
	// counting them would have made a stream's memory grow.
	Copy int `json:"copy,omitempty"`
}

// Copies numbers the jobs that share a hash.
type Copies map[string]int

// Next returns the identity of one more such job.
func (c Copies) Next(hash string) Identity {
	c[hash]++
	return Identity{hash, c[hash]}
}

// Scan calls onHeader and onRecord for the lines of a log, in order. It
// ignores a torn last line.
func Scan(path string, r io.Reader, onHeader func(Header), onRecord func(*Record)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	if err := checkBeginning(path, in); err != nil {
		return err
	}
	for number := 1; ; number++ {
		line, err := in.ReadBytes('\n')
		last := errors.Is(err, io.EOF)
		switch {
		case err != nil && !last:
			return err
		case last && !json.Valid(line):
			return nil
		case len(bytes.TrimSpace(line)) == 0:
		case bytes.HasPrefix(line, []byte(HeaderPrefix)):
			h, err := parseHeader(path, number, line)
			if err != nil {
				return err
			}
			onHeader(h)
		default:
			var rec Record
			if json.Unmarshal(line, &rec) != nil || rec.Status == "" || rec.End.IsZero() {
				return damaged(path, number)
			}
			onRecord(&rec)
		}
	}
}

// checkBeginning refuses a file that is not a run log, without reading it all.
func checkBeginning(path string, in *bufio.Reader) error {
	beginning, err := in.Peek(len(HeaderPrefix))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.HasPrefix([]byte(HeaderPrefix), beginning) {
		return hint.Errorf("a run log is a file that --log created; this one was left as it is",
			"%s is not a taskq run log", path)
	}
	return nil
}

func parseHeader(path string, number int, line []byte) (Header, error) {
	var h Header
	err := json.Unmarshal(line, &h)
	switch {
	case h.Version > Version:
		return h, hint.Errorf("upgrade taskq, or name another file",
			"%s is a run log of format %d, and this taskq reads up to %d", path, h.Version, Version)
	case err != nil || h.Version < 1:
		return h, damaged(path, number)
	}
	return h, nil
}

func damaged(path string, number int) error {
	return hint.Errorf("mend or delete that line, or name another file", "%s:%d: the run log is damaged", path, number)
}

// ExcerptPath returns the file beside a failed record's Stdout that holds an excerpt with no secrets.
func ExcerptPath(stdout string) string { return strings.TrimSuffix(stdout, ".out") + ".failure" }
