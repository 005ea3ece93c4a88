// Package record writes reports of a run: JUnit XML and the timeline.
package record

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// JUnit collects a run's results and writes them as JUnit XML when closed.
type JUnit struct {
	file    *os.File
	suite   string
	start   time.Time
	results []jobResult
	// resumed counts the jobs that had already succeeded.
	resumed int
	// provisional is set while the file holds the report of a run that never ended.
	provisional bool
}

// jobResult is a job's last attempt, or that of one tick of a repeating job.
type jobResult struct {
	job      *job.Job
	id       int
	status   runner.Status
	reason   string
	upToDate bool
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

// Observe notes a job's result. For a failure, tail is the end of its output.
func (j *JUnit) Observe(e runlog.Event, tail []byte) {
	if e.Kind == runner.Restarted {
		j.results = slices.DeleteFunc(j.results, func(earlier jobResult) bool { return earlier.id == e.ID })
	}
	if e.Kind != runner.Ended || e.Retrying {
		return
	}
	result := jobResult{job: e.Value.Job, id: e.ID, status: e.Status, reason: e.Reason, upToDate: e.UpToDate, attempts: e.Attempt}
	if !e.Start.IsZero() {
		result.took = e.End.Sub(e.Start)
	}
	if e.Status.IsFailure() {
		result.tail = string(tail)
	}
	j.results = append(j.results, result)
}

// Resumed notes how many jobs were left out because they had already succeeded.
func (j *JUnit) Resumed(jobs int) { j.resumed = jobs }

// Fail adds a failure that is no job's, such as a bad line in a stream.
func (j *JUnit) Fail(err error) { j.results = append(j.results, ownFailure(err.Error())) }

// ownFailure is a failure of the run itself, which is listed after all jobs.
func ownFailure(reason string) jobResult {
	return jobResult{job: &job.Job{Name: "taskq", Cmd: "taskq"}, id: math.MaxInt, status: runner.Failed, reason: reason}
}

// standIn is the one result of a run in which no job ended. Jenkins fails a
// report that has no test case.
func (j *JUnit) standIn() jobResult {
	if j.resumed > 0 {
		return jobResult{job: &job.Job{Name: "jobs that had already succeeded"}, status: runner.OK}
	}
	return jobResult{job: &job.Job{Name: "taskq"}, status: runner.Skipped, reason: "no job ran"}
}

func (j *JUnit) write(w io.Writer, results []jobResult, mask func(string) string) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(j.report(results, mask))
	fmt.Fprintln(out)
	return cmp.Or(err, out.Flush())
}

func (j *JUnit) report(results []jobResult, mask func(string) string) junitReport {
	// Twice, because colour codes can sit inside a secret or be part of one.
	clean := func(text string) string { return mask(plainText(mask(text))) }
	suite := junitSuite{Name: clean(j.suite), Timestamp: j.start.UTC().Format("2006-01-02T15:04:05")}
	suite.Tests, suite.Time = len(results), seconds(time.Since(j.start))
	slices.SortStableFunc(results, func(a, b jobResult) int { return cmp.Compare(a.id, b.id) })
	names := uniqueNames{}
	for _, result := range results {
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
	j := job.Job{Name: clean(r.job.Name), Label: clean(r.job.Label), Cmd: clean(r.job.Cmd)}
	c := junitCase{Name: runlog.Title(&j), Time: seconds(r.took)}
	reason := clean(r.reason)
	switch {
	case r.upToDate:
		c.Skipped = &junitDetail{Message: "up to date"}
	case r.status == runner.OK:
	case r.status.IsFailure():
		if r.attempts > 1 {
			reason += fmt.Sprintf(" (%d attempts)", r.attempts)
		}
		text := fmt.Sprintf("%s\n$ %s\n%s", reason, j.Cmd, clean(r.tail))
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
