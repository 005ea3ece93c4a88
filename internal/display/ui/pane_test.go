package ui

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"

	"github.com/charmbracelet/x/ansi"
)

var room = size{width: 20, height: 5}

// paneWith returns a pane whose job has printed the text in one burst.
func paneWith(t *testing.T, text string) *pane {
	p := newPane(func() {})
	p.begin(room, mostBytes)
	t.Cleanup(func() { p.end("") })
	p.backlog.add([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	p.catchUp()
	return p
}

func numbers(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintln(&text, i+1)
	}
	return text.String()
}

func shown(w *window, p *pane) (text string) {
	p.read(func(t transcript) {
		rows, _ := w.rows(t, p.size)
		for i := range rows {
			rows[i] = strings.TrimRight(ansi.Strip(rows[i]), " ")
		}
		text = strings.Join(rows, "|")
	})
	return text
}

func TestAFloodLeavesItsLastLinesInOrderAndNoMore(t *testing.T) {
	const count = 500_000
	p := paneWith(t, numbers(count))
	p.end("end")
	want := strings.Fields(numbers(count) + "end")
	if got := p.history.lines; !slices.Equal(got, want[len(want)-mostLines:]) {
		t.Errorf("kept %d lines, from %q to %q", len(got), got[0], got[len(got)-2])
	}
}

func TestAFloodWithNoNewlineIsBoundedToo(t *testing.T) {
	p := paneWith(t, strings.Repeat("x", 3*mostBytes)+"!")
	if got := shown(&window{}, p); p.history.size > mostBytes || !strings.HasSuffix(got, "!") {
		t.Errorf("kept %d bytes, and shows %q", p.history.size, got)
	}
}

func TestShrinkingLosesNoText(t *testing.T) {
	p := paneWith(t, "one\n\x1b[31mquite a long line\x1b[0m\nthree\n> ")
	p.resize(size{10, 2})
	p.resize(size{10, 6})
	if got, want := shown(&window{}, p), "one|quite a lo|ng line|three|>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAScrolledWindowStaysPutWhileOutputComes(t *testing.T) {
	p, w := paneWith(t, numbers(20)), &window{}
	for _, step := range []struct {
		act  func()
		want string
	}{
		{func() {}, "17|18|19|20|"},
		{func() { p.read(func(t transcript) { w.pageUp(t, room) }) }, "13|14|15|16|17"},
		{func() { p.emulate([]byte("new\r\n")) }, "13|14|15|16|17"},
		{func() { p.read(func(t transcript) { w.pageDown(t, room) }) }, "17|18|19|20|new"},
		{func() { p.read(func(t transcript) { w.pageDown(t, room) }) }, "18|19|20|new|"},
		{func() { p.emulate([]byte("newer\r\n")) }, "19|20|new|newer|"},
	} {
		step.act()
		if got := shown(w, p); got != step.want {
			t.Fatalf("got %q, want %q", got, step.want)
		}
	}
}

func TestSearchIgnoresCaseStylesAndWrapping(t *testing.T) {
	p, w := paneWith(t, "\x1b[1mEr\x1b[0mror (1)\n"+numbers(20)+"a line that has error (2)\n"+numbers(20)), &window{}
	p.read(func(lines transcript) {
		if !w.search("error (", lines, room) || w.found != 21 {
			t.Errorf("found line %d first, want 21", w.found)
		}
		for _, want := range []int{0, 21} {
			if !w.findNext(-1, lines, room) || w.found != want {
				t.Errorf("found line %d, want %d", w.found, want)
			}
		}
		if w.search("absent", lines, room) {
			t.Error("found what is not there")
		}
	})
}

func TestNoCountCostsMoreThanAScreenful(t *testing.T) {
	var others string
	for command := '@'; command <= '~'; command++ {
		if command != 'b' {
			others += strings.Repeat("\x1b[2000000000"+string(command), 10)
		}
	}
	if got := shown(&window{}, paneWith(t, others+"\x1bcend")); !strings.HasSuffix(got, "end") {
		t.Errorf("shows %q", got)
	}
	p := paneWith(t, "x\x1b[2000000000b")
	p.end("")
	if got, want := strings.Count(strings.Join(p.history.lines, ""), "x"), 1+room.width*room.height; got != want {
		t.Errorf("got %d characters, want %d", got, want)
	}
}

func TestAPanicInTheEmulatorCostsOnlyItsScreen(t *testing.T) {
	p := paneWith(t, numbers(6))
	p.emulator.RegisterCsiHandler('y', func(ansi.Params) bool { panic("broken") })
	p.backlog.add([]byte("\x1b[y"))
	p.drain()
	p.backlog.add([]byte("after"))
	p.end("end")
	if got, want := ansi.Strip(strings.Join(p.history.lines, "|")), "1|2|"+lostMark+"broken|after|end"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRowSaysWhyAJobDidNotRunAndWhenItWill(t *testing.T) {
	now, entry := time.Now(), job.Entry{Node: &job.Node{Job: &job.Job{}}}
	for want, result := range map[state]runner.Result{
		upToDate: {Status: runner.OK, UpToDate: true},
		cached:   {Status: runner.OK, UpToDate: true, Cached: true},
	} {
		r := row{job: entry}
		r.follow(Event{Kind: runner.Ended, Value: entry, Result: result})
		r.follow(Event{Kind: runner.Scheduled, Value: entry, Due: now.Add(5 * time.Second)})
		if before, after := r.clock(now), r.clock(now.Add(time.Minute)); r.state != want || before+after != "in 5s" {
			t.Errorf("got %q, %q and %q", r.state, before, after)
		}
	}
}
