package report

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/hint"
	"github.com/taskq/taskq/jobfile"
	"github.com/taskq/taskq/runner"
)

// JUnit collects a run's results and writes them as JUnit XML when closed.
type JUnit struct {
	file    *os.File
	suite   string
	start   time.Time
	results []jobResult
}

// jobResult is a job's last attempt, or that of one tick of a repeating job.
type jobResult struct {
	job      *jobfile.Job
	id       int
	status   runner.Status
	reason   string
	attempts int
	took     time.Duration
	tail     string
}

type junitCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Skipped   int         `xml:"skipped,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitDetail `xml:"failure"`
	Skipped *junitDetail `xml:"skipped"`
}

// junitDetail repeats its message in its text: some readers show only one of them.
type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// NewJUnit empties or creates the file at path, so that a bad path fails before
// the run and an older report is never taken for this one.
func NewJUnit(path, suite string) (*JUnit, error) {
	if isInput(path) {
		return nil, hint.Errorf("give --junit a file of its own, such as junit.xml", "the JUnit report would overwrite %s", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, cannotWrite("JUnit report", err)
	}
	return &JUnit{file: file, suite: suite, start: time.Now()}, nil
}

// isInput reports whether path is a jobfile or a run log, which a flag without
// its value, as in `--junit jobs.yaml`, would destroy.
func isInput(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".yaml" || ext == ".yml" {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return checkBeginning(path, bufio.NewReader(file)) == nil
}

// Observe notes a job's result. For a failure, tail is the end of its output.
func (j *JUnit) Observe(e Event, tail []byte) {
	if e.Kind != runner.Ended || e.Retrying {
		return
	}
	result := jobResult{job: e.Value, id: e.ID, status: e.Status, reason: e.Reason, attempts: e.Attempt}
	if !e.Start.IsZero() {
		result.took = e.End.Sub(e.Start)
	}
	if isFailure(e.Status) {
		result.tail = string(tail)
	}
	j.results = append(j.results, result)
}

// Close writes the report. All text goes through mask only now, because a job
// can declare a secret after another has printed it.
func (j *JUnit) Close(mask func(string) string) error {
	out := bufio.NewWriter(j.file)
	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(j.report(mask))
	fmt.Fprintln(out)
	return cannotWrite("JUnit report", errors.Join(cmp.Or(err, out.Flush()), j.file.Close()))
}

func (j *JUnit) report(mask func(string) string) junitReport {
	// Twice, because colour codes can sit inside a secret or be part of one.
	clean := func(text string) string { return mask(plainText(mask(text))) }
	suite := junitSuite{Name: clean(j.suite), Timestamp: j.start.UTC().Format("2006-01-02T15:04:05")}
	suite.Tests, suite.Time = len(j.results), seconds(time.Since(j.start))
	slices.SortStableFunc(j.results, func(a, b jobResult) int { return cmp.Compare(a.id, b.id) })
	names := uniqueNames{}
	for _, result := range j.results {
		c := result.testCase(clean)
		c.Name, c.Class = names.claim(c.Name), suite.Name
		if c.Failure != nil {
			suite.Failures++
		} else if c.Skipped != nil {
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	return junitReport{junitCounts: suite.junitCounts, Suite: suite}
}

func (r jobResult) testCase(clean func(string) string) junitCase {
	// Cleaned before Title shortens it, which could leave half of a secret.
	job := jobfile.Job{Name: clean(r.job.Name), Label: clean(r.job.Label), Cmd: clean(r.job.Cmd)}
	c := junitCase{Name: job.Title(), Time: seconds(r.took)}
	reason := clean(r.reason)
	switch {
	case r.status == runner.OK:
	case isFailure(r.status):
		if r.attempts > 1 {
			reason += fmt.Sprintf(" (%d attempts)", r.attempts)
		}
		text := fmt.Sprintf("%s\n$ %s\n%s", reason, job.Cmd, clean(r.tail))
		if r.job.AllowFailure {
			c.Skipped = &junitDetail{Message: "allowed to fail: " + reason, Text: text}
		} else {
			c.Failure = &junitDetail{Message: reason, Type: string(r.status), Text: text}
		}
	default:
		c.Skipped = &junitDetail{Message: fmt.Sprintf("%s: %s", r.status, reason)}
	}
	return c
}

// uniqueNames tells equal names apart, since GitLab drops all but one of them.
type uniqueNames map[string]int

func (u uniqueNames) claim(name string) string {
	unique := name
	for u[unique] > 0 {
		u[name]++
		unique = fmt.Sprintf("%s (%d)", name, u[name])
	}
	u[unique] = 1
	return unique
}

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', 3, 64) }
