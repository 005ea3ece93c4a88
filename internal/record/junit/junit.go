// Package junit writes a run's results as JUnit XML, in a file that is valid however the run ends.
// It knows nothing of flags or of the run's own output.
package junit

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

	"github.com/taskq/taskq/internal/text/screen"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

// Report collects a run's results and writes them as JUnit XML when closed.
type Report struct {
	file    *os.File
	suite   string
	start   time.Time
	results []jobResult
	// retried holds, by job, the first failures that another attempt is to follow.
	retried map[int][]jobResult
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
	cached   bool
	attempts int
	took     time.Duration
	tail     string
	// earlier holds the failed attempts of a job that then passed.
	earlier []jobResult
}

type xmlCounts struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type xmlReport struct {
	XMLName xml.Name `xml:"testsuites"`
	xmlCounts
	Suite xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	xmlCounts
	Skipped   int       `xml:"skipped,attr"`
	Timestamp string    `xml:"timestamp,attr"`
	Cases     []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Name    string     `xml:"name,attr"`
	Class   string     `xml:"classname,attr"`
	Time    string     `xml:"time,attr"`
	Failure *xmlDetail `xml:"failure"`
	Skipped *xmlDetail `xml:"skipped"`
	Flaky   []xmlFlaky `xml:"flakyFailure"`
}

// xmlFlaky is a failed attempt of a job that passed, in the form of Maven's Surefire, which Jenkins reads.
// Output repeats the end of Text, since some versions of its Flaky Test Handler read no stackTrace.
type xmlFlaky struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:"stackTrace"`
	Output  string `xml:"system-out,omitempty"`
}

// xmlDetail repeats its message in its text: some readers show only one of them.
type xmlDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Observe notes a job's result. For a failure, tail is the end of its output.
func (j *Report) Observe(e runlog.Event, tail []byte) {
	if e.Kind == runner.Restarted {
		j.results = slices.DeleteFunc(j.results, func(earlier jobResult) bool { return earlier.id == e.ID })
		delete(j.retried, e.ID)
	}
	if e.Kind != runner.Ended || e.Retrying && e.Value.Service {
		return
	}
	result := jobResult{
		job: e.Value.Job, id: e.ID, status: e.Status, reason: e.Reason, upToDate: e.UpToDate, attempts: e.Attempt,
		cached: e.Cached,
	}
	if !e.Start.IsZero() {
		result.took = e.End.Sub(e.Start)
	}
	if e.Status.IsFailure() {
		result.tail = string(tail)
	}
	const mostRetried = 10
	earlier := j.retried[e.ID]
	if !e.Retrying {
		delete(j.retried, e.ID)
		if e.Status == runner.OK && !e.UpToDate {
			result.earlier = earlier
		}
		j.results = append(j.results, result)
	} else if len(earlier) < mostRetried {
		j.retried[e.ID] = append(earlier, result)
	}
}

// Resumed notes how many jobs were left out because they had already succeeded.
func (j *Report) Resumed(jobs int) { j.resumed = jobs }

// Fail adds a failure that is no job's, such as a bad line in a stream.
func (j *Report) Fail(err error) { j.results = append(j.results, ownFailure(err.Error())) }

// ownFailure is a failure of the run itself, which is listed after all jobs.
func ownFailure(reason string) jobResult {
	return jobResult{job: &job.Job{Name: "taskq", Cmd: "taskq"}, id: math.MaxInt, status: runner.Failed, reason: reason}
}

// placeholder is the one result of a run in which no job ended. Jenkins fails a
// report that has no test case.
func (j *Report) placeholder() jobResult {
	if j.resumed > 0 {
		return jobResult{job: &job.Job{Name: "jobs that had already succeeded"}, status: runner.OK}
	}
	return jobResult{job: &job.Job{Name: "taskq"}, status: runner.Skipped, reason: "no job ran"}
}

func (j *Report) write(w io.Writer, results []jobResult, mask func(string) string) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(j.report(results, mask))
	fmt.Fprintln(out)
	return cmp.Or(err, out.Flush())
}

func (j *Report) report(results []jobResult, mask func(string) string) xmlReport {
	// Twice, because colour codes can sit inside a secret or be part of one.
	clean := func(text string) string { return mask(screen.Plain(mask(text))) }
	suite := xmlSuite{Name: clean(j.suite), Timestamp: j.start.UTC().Format("2006-01-02T15:04:05")}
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
	return xmlReport{xmlCounts: suite.xmlCounts, Suite: suite}
}

func (r jobResult) testCase(clean func(string) string) xmlCase {
	// Cleaned before Title shortens it, which could leave half of a secret.
	j := job.Job{Name: clean(r.job.Name), Label: clean(r.job.Label), Cmd: clean(r.job.Cmd)}
	c := xmlCase{Name: runlog.Title(&j), Time: seconds(r.took)}
	reason := clean(r.reason)
	switch {
	case r.cached:
		c.Skipped = &xmlDetail{Message: "cached"}
	case r.upToDate:
		c.Skipped = &xmlDetail{Message: "up to date"}
	case r.status == runner.OK:
		for _, failed := range r.earlier {
			why := clean(failed.reason)
			text := fmt.Sprintf("%s\n$ %s\n%s", why, j.Cmd, clean(failed.tail))
			c.Flaky = append(c.Flaky, xmlFlaky{why, string(failed.status), text, clean(failed.tail)})
		}
	case r.status.IsFailure():
		if r.attempts > 1 {
			reason += fmt.Sprintf(" (%d attempts)", r.attempts)
		}
		text := fmt.Sprintf("%s\n$ %s\n%s", reason, j.Cmd, clean(r.tail))
		if r.job.AllowFailure {
			c.Skipped = &xmlDetail{Message: "allowed to fail: " + reason, Text: text}
		} else {
			c.Failure = &xmlDetail{Message: reason, Type: string(r.status), Text: text}
		}
	default:
		c.Skipped = &xmlDetail{Message: fmt.Sprintf("%s: %s", r.status, reason)}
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
