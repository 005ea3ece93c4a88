package timeline

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rivo/uniseg"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/record/runlog"
	"github.com/taskq/taskq/runner"
)

type record = runlog.Record

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) *time.Time { return new(epoch.Add(time.Duration(n) * time.Second)) }

func ran(job int, name string, due, start, end int, needs ...string) record {
	return record{
		Job: job, Name: name, Status: runner.OK, Needs: needs,
		Due: second(due), Start: second(start), End: *second(end),
	}
}

func failed(rec record) record {
	rec.Status, rec.Reason = runner.Failed, "exit 1"
	return rec
}

// timelineOf puts the records behind an earlier run, which must not show.
func timelineOf(t *testing.T, records ...record) *Timeline {
	t.Helper()
	var log strings.Builder
	out := json.NewEncoder(&log)
	for _, run := range [][]record{{ran(1, "earlier", 0, 0, 99)}, records} {
		check(t, out.Encode(runlog.Header{Version: runlog.Version, Start: epoch}))
		for _, rec := range run {
			check(t, out.Encode(rec))
		}
	}
	timeline, err := read("<run>.log", strings.NewReader(log.String()))
	check(t, err)
	return timeline
}

func drawn(t *testing.T, timeline *Timeline, options TextOptions) (text, page string) {
	t.Helper()
	var textOut, pageOut strings.Builder
	check(t, Runs{timeline}.WriteText(&textOut, options))
	check(t, Runs{timeline}.WriteHTML(&pageOut))
	return textOut.String(), pageOut.String()
}

func TestTerminalTimeline(t *testing.T) {
	text, _ := drawn(t, timelineOf(t,
		ran(1, "lint", 0, 0, 2),
		ran(2, "build", 0, 0, 4),
		failed(ran(3, "docs", 0, 2, 5)),
		record{Job: 4, Name: "site", Status: runner.Skipped, Reason: "docs failed", End: *second(5)},
		failed(ran(5, "test", 4, 4, 6, "lint", "build")),
		ran(5, "test", 7, 8, 10, "lint", "build"),
	), TextOptions{Width: 60})
	const want = `5 jobs in 10.0s: 3 ok, 1 failed, 1 skipped

        0                         10.0s
  lint  ██████                           2.00s
* build ████████████                     4.00s
  docs  ░░░░░░××××××××××                 3.00s exit 1
* test              ×××××××···░░░██████  4.00s 2 runs
  site                                  skipped: docs failed

  slots ███████████████▆▄▄▂     ▁▄▄▄▄▄▄

█ ok  × failed  ▒ cancelled  ░ waiting for a slot  · delayed  * critical path
Slots in use: 1.3 on average, 2 at most
Critical path: build → test
  8.00s running, 1.00s waiting for a slot, 1.00s delayed
Lower bound: 9.00s, its longest chain of jobs. The run took 1.11 times that
What would help:
  fewer hold-ups: about 1.00s went to something other than slots, such as a resource, --rate or starting jobs
  a shorter critical path: speed up or split build, which takes 4.00s
`
	if text != want {
		t.Errorf("got:\n%s\nwant:\n%s", text, want)
	}
}

func TestServiceIsCriticalOnlyUntilReadyAndHoldsNoSlot(t *testing.T) {
	db := ran(1, "db", 0, 0, 9)
	db.Service, db.Ready = true, second(3)
	timeline := timelineOf(t, ran(2, "build", 0, 0, 2), ran(3, "test", 3, 3, 8, "db", "build"), db)
	text, _ := drawn(t, timeline, TextOptions{Width: 80})
	wantParts(t, text, "Critical path: db → test\n  8.00s running", "1 at most")
}

func TestGraphThatRanTwiceHasNoBoundAndCountsItsPauseOnce(t *testing.T) {
	text, _ := drawn(t, timelineOf(t,
		ran(1, "build", 0, 0, 1), ran(2, "test", 1, 1, 2, "build"),
		ran(1, "build", 8, 8, 9), ran(2, "test", 9, 9, 10, "build"),
	), TextOptions{Width: 80})
	wantParts(t, text, "4.00s running, 0ms waiting for a slot, 7.00s delayed")
	if strings.Contains(text, "Lower bound") {
		t.Errorf("got a bound:\n%s", text)
	}
}

func TestLargeRunShowsWhatMatters(t *testing.T) {
	const count = 10_000
	records := []record{failed(ran(1, "broken", 0, 0, 0)), ran(2, "slowest", 0, 0, 50)}
	for n := 3; n <= count; n++ {
		records = append(records, ran(n, fmt.Sprint("link-", n), n, n, n+1, fmt.Sprint("link-", n-1)))
	}
	timeline := timelineOf(t, records...)
	text, page := drawn(t, timeline, TextOptions{Width: 100})
	wantParts(t, text, "broken", "slowest", "Showing 40 of 10000", "link-7 → (9988 more) → link-9996")
	wantParts(t, page, "<h2>Failed", "<h2>Longest", "<summary>9988 more", "<span>link-5000</span>")
	all, _ := drawn(t, timeline, TextOptions{Width: 100, All: true})
	if few, many := strings.Count(text, "\n"), strings.Count(all, "\n"); few > 55 || many < count {
		t.Errorf("%d lines, and %d with all", few, many)
	}
}

func TestNamesStayText(t *testing.T) {
	testbin.LeaveCI()
	rec := failed(ran(1, "<script>\"\x1b[2J\a\n世界世界世界世界世界世界世界世界", 0, 0, 1))
	rec.Cmd, rec.Reason = `"><script>`, "<script>\r"
	for width := 40; width < 120; width += 7 {
		text, page := drawn(t, timelineOf(t, rec), TextOptions{Width: width})
		if strings.ContainsAny(text, "\x1b\a\r") || strings.ContainsAny(page, "\x1b\a") ||
			strings.Contains(page, "<script") || strings.Contains(page, "<run>") {
			t.Fatalf("not escaped:\n%s\n%s", text, page)
		}
		if row := strings.Split(text, "\n")[3]; uniseg.StringWidth(row) != width {
			t.Errorf("row %q is not %d wide", row, width)
		}
	}
}

func TestOddTimesCanBeDrawn(t *testing.T) {
	for want, records := range map[string][]record{
		"No job ended":   nil,
		"1 job in 0ms":   {ran(1, "instant", 0, 0, 0)},
		"1 job in 5.00s": {ran(1, "clock set back", -9, 5, -3)},
		"b → a":          {ran(1, "a", 0, 0, 2, "b"), ran(2, "b", 0, 0, 1, "a")},
	} {
		text, page := drawn(t, timelineOf(t, records...), TextOptions{Width: 80})
		wantParts(t, text, want)
		if strings.Contains(text+page, "NaN") || strings.Contains(page, "ZgotmplZ") {
			t.Errorf("%s: a value is not a number, or the template refused it", want)
		}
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

func TestPageDrawsOnlyWhatWasMeasured(t *testing.T) {
	a, b := ran(1, "a", 0, 0, 4), ran(2, "b", 0, 2, 4)
	if _, page := drawn(t, timelineOf(t, a, b), TextOptions{}); strings.Contains(page, "<h2>CPU") {
		t.Error("a graph of CPU time, with none in the log")
	}
	a.CPU, a.Memory, b.CPU, b.Memory = 2, 100<<20, 2, 200<<20
	_, page := drawn(t, timelineOf(t, a, b), TextOptions{})
	wantParts(t, page, "1.5 cores at most", "300MiB at most", "V67h1V0h1", "<span>2.00s</span><span>200MiB</span>")
}

func TestASlotIsNotCountedTwice(t *testing.T) {
	lingering, next := ran(1, "a", 0, 0, 3), ran(2, "b", 0, 2, 4)
	lingering.Slot, next.Slot = 1, 1
	text, _ := drawn(t, timelineOf(t, lingering, next), TextOptions{Width: 80})
	wantParts(t, text, "1.0 on average, 1 at most")
}

func TestAJobThatWasReadBehindABacklogWasNotDelayed(t *testing.T) {
	var records []record
	for n := range 400 {
		records = append(records, failed(ran(n+1, fmt.Sprint("item-", n), max(n-150, 0), n, n+1)))
	}
	_, page := drawn(t, timelineOf(t, records...), TextOptions{})
	wantParts(t, page, "its work over 1 slot", "more slots: 2 would save about 3m20s", "0ms delayed", "390 more failed")
}
