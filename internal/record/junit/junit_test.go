package junit

import (
	"encoding/xml"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

func named(name string) job.Job { return job.Job{Name: name, Cmd: "make " + name} }

func ended(id int, j job.Job, status runner.Status, reason string) runlog.Event {
	start := time.Now()
	return runlog.Event{
		Kind: runner.Ended, Value: job.Entry{Node: &job.Node{Job: &j}}, ID: id, Attempt: 1,
		Start: start, End: start.Add(1500 * time.Millisecond),
		Result: runner.Result{Status: status, Reason: reason},
	}
}

// written gives every event the same tail, and masks "hunter2".
func written(t *testing.T, tail string, events ...runlog.Event) (xmlSuite, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "junit.xml")
	junit, err := Open(path, "jobs.yaml")
	check(t, err)
	for _, e := range events {
		junit.Observe(e, []byte(tail))
	}
	check(t, junit.Close(strings.NewReplacer("hunter2", "***").Replace))
	var report xmlReport
	text, err := os.ReadFile(path)
	check(t, err)
	check(t, xml.Unmarshal(text, &report))
	return report.Suite, string(text)
}

func TestReportHasOneCaseForEachJobInInputOrder(t *testing.T) {
	firstTry := ended(1, named("flaky"), runner.Failed, "exit 9")
	secondTry := ended(1, named("flaky"), runner.TimedOut, "timed out after 1s")
	firstTry.Retrying, secondTry.Attempt = true, 2
	suite, text := written(t, "\x1b[31mboom\x1b[0m\n",
		firstTry, secondTry,
		ended(0, named("good"), runner.OK, ""),
		ended(2, job.Job{Name: "lint", AllowFailure: true}, runner.Failed, "exit 1"),
		ended(3, named("later"), runner.Skipped, "flaky failed"),
		ended(4, named("slow"), runner.Cancelled, "interrupted"))
	wantParts(t, text,
		`<testsuites tests="5" failures="1" errors="0"`, `skipped="3"`,
		`<testcase name="good" classname="jobs.yaml" time="1.500"></testcase>`,
		`<failure message="timed out after 1s (2 attempts)" type="timeout">`,
		`<skipped message="allowed to fail: exit 1">`, `"skipped: flaky failed"`, `"cancelled: interrupted"`)
	if got := suite.Cases[1].Failure.Text; got != "timed out after 1s (2 attempts)\n$ make flaky\nboom\n" {
		t.Errorf("failure text %q", got)
	}
}

func TestReportNamesAreUnique(t *testing.T) {
	var events []runlog.Event
	for i, cmd := range []string{"a", "a (2)", "a", "a", "a (3)", "\xff", "\xfe"} {
		events = append(events, ended(i, job.Job{Cmd: cmd}, runner.OK, ""))
	}
	suite, _ := written(t, "", events...)
	var names []string
	for _, c := range suite.Cases {
		names = append(names, c.Name)
	}
	want := []string{"a", "a (2)", "a (3)", "a (4)", "a (3) (2)", "\ufffd", "\ufffd (2)"}
	if !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestReportMasksSecrets(t *testing.T) {
	cutInHalf := job.Job{Cmd: strings.Repeat("x", 35) + "hunter2 and more"}
	_, text := written(t, "hunter2 hunt\x1b[1mer2", ended(0, cutInHalf, runner.Failed, "no hunter2"))
	wantParts(t, text, `message="no ***"`)
	if strings.Contains(text, "hunt") {
		t.Errorf("a secret shows:\n%s", text)
	}
}

func TestReportDropsTheCodesOfTput(t *testing.T) {
	const tail = "\x1b[31mhunter\x1b(B\x1b[m2 \x1b7failed\x1b8"
	suite, _ := written(t, tail, ended(0, named("fmt"), runner.Failed, "exit 1"))
	if got := suite.Cases[0].Failure.Text; got != "exit 1\n$ make fmt\n*** failed" {
		t.Errorf("failure text %q", got)
	}
}

func TestReportIsValidForAnyBytes(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for range 50 {
		noise := make([]byte, 500)
		_, _ = random.Read(noise)
		text := string(noise) + "\n]]></failure>&\ufffe\x00\xed\xa0\x80"
		suite, _ := written(t, text, ended(0, job.Job{Name: text, Cmd: text}, runner.Failed, text))
		wantParts(t, suite.Cases[0].Failure.Text, "]]></failure>&")
	}
}

func TestReportFailsEarlyOnABadPath(t *testing.T) {
	if _, err := Open(filepath.Join(t.TempDir(), "missing", "junit.xml"), "s"); err == nil {
		t.Error("no error")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
