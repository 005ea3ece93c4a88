package proc

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func TestThePeakIsThatOfTheWholeTree(t *testing.T) {
	testbin.SkipIfEmulated(t)
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("perl is not installed")
	}
	// One child stays in the group, one leaves it and clears its environment, and one is orphaned too.
	const each, script = 100 << 20, `hold='setpgrp if shift; $s = "x"; $s x= 100 << 20; sleep 60'
		perl -e "$hold" 0 & env -i perl -e "$hold" 1 & (perl -e "$hold" 1 &); wait`
	launcher := newTestLauncher(t, "PATH="+os.Getenv("PATH"))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ended := make(chan Outcome)
	go func() {
		ended <- launcher.Run(ctx, Command{Spec: spec{Cmd: script}, ID: 7}, Streams{Stdout: io.Discard})
	}()
	for now := launcher.Usage(7); (now.Memory < 3*each || now.CPU == 0) && ctx.Err() == nil; now = launcher.Usage(7) {
		time.Sleep(20 * time.Millisecond)
	}
	if other := launcher.Usage(8); other.Memory != 0 || ctx.Err() != nil {
		t.Errorf("another command has %+v; the wait ended with %v", other, ctx.Err())
	}
	stop()
	if got := (<-ended).Memory; got < 3*each || got > 3*each*11/10 {
		t.Errorf("the peak is %d bytes, want about %d", got, 3*each)
	}
}

func TestAPageCountsOnceHoweverItIsShared(t *testing.T) {
	testbin.SkipIfEmulated(t)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	const start, end = "import mmap, os, time\n", "\nos.write(1, b'.'); time.sleep(60)"
	const fill = "\nfor i in range(0, len(b), 4096): b[i] = 1"
	for script, want := range map[string]int64{
		"b = bytearray(100 << 20)" + fill + "\nos.fork(); os.fork()":        100 << 20,
		"b = bytearray(100 << 20)" + fill + "\nos.fork(); os.fork()" + fill: 400 << 20,
		"os.fork(); os.fork(); b = mmap.mmap(-1, 100 << 20)" + fill:         400 << 20,
	} {
		launcher := newTestLauncher(t, "PATH="+os.Getenv("PATH"))
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		filled, out := io.Pipe()
		ended := make(chan Outcome)
		go func() {
			defer out.Close()
			command := Command{Spec: spec{Argv: []string{"python3", "-c", start + script + end}}, ID: 1}
			ended <- launcher.Run(ctx, command, Streams{Stdout: out, Stderr: io.Discard})
		}()
		context.AfterFunc(ctx, func() { filled.Close() })
		_, _ = io.ReadFull(filled, make([]byte, 4))
		now := launcher.Usage(1).Memory
		stop()
		if peak := (<-ended).Memory; now < want || peak > want+40<<20 {
			t.Errorf("%q has %d MiB and a peak of %d, want about %d", script, now>>20, peak>>20, want>>20)
		}
	}
}

func TestATrivialCommandIsNotChargedWithOurMemory(t *testing.T) {
	testbin.SkipIfEmulated(t)
	launcher := newTestLauncher(t, "PATH="+os.Getenv("PATH"))
	for _, cmd := range []string{"/bin/true", "sleep 0.1"} {
		got := launcher.Run(t.Context(), Command{Spec: spec{Cmd: cmd}}, Streams{Stdout: io.Discard})
		if got.Reason != "" || got.Memory > 10e6 {
			t.Errorf("%s: got %+v", cmd, got)
		}
	}
}

func TestAKillIsBlamedOnMemoryOnlyIfTheKernelCountedOne(t *testing.T) {
	for step, want := range map[int64]string{0: "killed by SIGKILL", 1: "killed for lack of memory"} {
		launcher := newTestLauncher(t)
		var kills atomic.Int64
		launcher.meters.countKills = func() int64 { return kills.Add(step) }
		streams := Streams{Stdin: strings.NewReader(""), Stdout: io.Discard} // With input, it gets no brief wait.
		got := launcher.Run(t.Context(), Command{Spec: spec{Cmd: "kill -KILL $$"}}, streams)
		if !strings.HasPrefix(got.Reason, want) || got.Exit != 137 {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
