package proc

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/job/command"
)

// The test binary plays the part of a pty's leader, as taskq does.
func TestMain(m *testing.M) {
	if os.Args[0] == leaderName {
		Main()
	}
	os.Exit(m.Run())
}

// cue calls act once, when what was written to it holds the text.
type cue struct {
	seen bytes.Buffer
	text string
	act  func()
}

func (c *cue) Write(chunk []byte) (int, error) {
	c.seen.Write(chunk)
	if c.act != nil && strings.Contains(c.seen.String(), c.text) {
		c.act()
		c.act = nil
	}
	return len(chunk), nil
}

func TestCommandOnAPty(t *testing.T) {
	testbin.SkipIfEmulated(t)
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin", "PAGER=less")
	for _, test := range []struct{ cmd, want, reason string }{
		{"test -t 0 && test -t 1 && test -t 2 && stty size < /dev/tty", "24 80\n", ""},
		{`echo out; echo err >&2; printf 'own\r\n1%%\r2%%\r'`, "out\nerr\nown\r\n1%\r2%\r", ""},
		{"echo $TERM $PAGER; exit 3", "xterm-256color cat\n", "exit 3"},
		{`stty -echo -icanon; printf '\033[6n'; head -c 6`, cursorReport, ""},
		{"kill -SEGV $$", "", "killed by SIGSEGV"},
		{"(sleep 0.05; echo late) &", "late\n", ""},
	} {
		var got bytes.Buffer
		command := Command{Spec: spec{Cmd: test.cmd}}
		command.TTY = true
		outcome := launcher.Run(t.Context(), command, Streams{Stdout: &got})
		if got.String() != test.want || outcome.Reason != test.reason {
			t.Errorf("%s: got %q and %q, want %q and %q", test.cmd, &got, outcome.Reason, test.want, test.reason)
		}
	}
}

func TestScreenSeesRawBytesAndCanResizeAndType(t *testing.T) {
	testbin.SkipIfEmulated(t)
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	var terminal Terminal
	screen := &cue{text: "5 20", act: func() {
		terminal.Resize(30, 7)
		if _, err := terminal.Write([]byte("hi\r")); err != nil {
			t.Error(err)
		}
	}}
	terminal.Screen = screen
	terminal.Resize(20, 5)
	var lines bytes.Buffer
	command := Command{Spec: spec{Cmd: "stty -echo; stty size; read line; echo $line; stty size", Timeout: time.Minute}}
	launcher.Run(t.Context(), command, Streams{Stdout: &lines, Terminal: &terminal})
	if screen.seen.String() != "5 20\r\nhi\r\n7 30\r\n" || lines.String() != "5 20\nhi\n7 30\n" {
		t.Errorf("the screen got %q, and the lines are %q", &screen.seen, &lines)
	}
	if _, err := terminal.Write([]byte("x")); !errors.Is(err, errNoCommand) {
		t.Errorf("typing after the end: %v", err)
	}
}

func TestCarriageReturnsAreUndoneWhereverAChunkEnds(t *testing.T) {
	const shown, want = "a\r\nb\r\r\n\rc\r\r", "a\nb\r\n\rc\r\r"
	for cut := 1; cut < len(shown); cut++ {
		var got bytes.Buffer
		output := &ptyOutput{terminal: new(Terminal), lines: &got}
		_, _ = output.Write([]byte(shown[:cut]))
		_, _ = output.Write([]byte(shown[cut:]))
		output.close()
		if got.String() != want {
			t.Errorf("cut at %d: got %q, want %q", cut, &got, want)
		}
	}
}

func TestStopping(t *testing.T) {
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	const loop = "echo up; while :; do sleep 0.01; done 2>/dev/null"
	for _, test := range []struct {
		cmd     string
		options command.Options
		want    string
		exit    int
	}{
		{"trap 'echo USR1; exit 4' USR1; " + loop, command.Options{StopSignal: "USR1"}, "up\nUSR1\n", 4},
		{"trap '' INT; " + loop, command.Options{Grace: new(time.Duration)}, "up\n", 137},
		// The outer shell dies at once, and the inner one must get no HUP for that.
		{`sh -c "trap 'sleep 0.1; echo flushed; exit' TERM; ` + loop + `"; :`,
			command.Options{TTY: true, StopSignal: "TERM"}, "up\nflushed\n", 143},
	} {
		if test.options.TTY { // This case comes last.
			testbin.SkipIfEmulated(t)
		}
		launcher.grace = time.Hour
		ctx, cancel := context.WithCancelCause(t.Context())
		got := &cue{text: "up\n", act: func() { cancel(SignalError{syscall.SIGINT}) }}
		outcome := launcher.Run(ctx, Command{Spec: spec{Cmd: test.cmd, Options: test.options}}, Streams{Stdout: got})
		if got.seen.String() != test.want || outcome.Exit != test.exit || outcome.Ending != Stopped {
			t.Errorf("%s: got %q and %+v, want %q and exit %d", test.cmd, &got.seen, outcome, test.want, test.exit)
		}
	}
}
