package run_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// meeting writes the script meet, which passes only where at least so many
// copies of it run at the same time, and records the most that did.
func (w world) meeting(size int) {
	w.write("meet", fmt.Sprintf(`mkdir -p here; touch here/$$
until test -e met; do test $(ls here | wc -l) -ge %d && touch met; sleep 0.02; done
sleep 0.05; ls here | wc -l >> counts; rm here/$$`, size))
}

func (w world) expectMeetings(copies, most int) {
	w.Helper()
	counts := strings.Fields(w.read("counts"))
	if len(counts) != copies || !allFromOneTo(most, counts) {
		w.Errorf("want %d copies, at most %d at a time: %v", copies, most, counts)
	}
}

func allFromOneTo(most int, numbers []string) bool {
	return !slices.ContainsFunc(numbers, func(text string) bool {
		n, err := strconv.Atoi(text)
		return err != nil || n < 1 || n > most
	})
}

func worldWithMake(t *testing.T) world {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip(err)
	}
	return newWorld(t)
}

func TestUSR1AndUSR2ChangeTheLimit(t *testing.T) {
	for _, flags := range []string{"", "--jobserver pipe"} {
		t.Run(flags, func(t *testing.T) {
			w := newWorld(t)
			p := w.start(`exec taskq each -j 1 ` + flags +
				` 'echo $TASKQ_SLOT > slot{}; until test -e go; do sleep 0.02; done' ::: a b c d 2> notes`)
			w.awaitFile("slota")
			var notes string
			change := func(sig syscall.Signal, limit int) {
				notes += fmt.Sprintf("taskq: -j is now %d\n", limit)
				p.signal(sig)
				w.await(notes, func() bool { return w.read("notes") == notes })
			}
			change(syscall.SIGUSR1, 2)
			w.awaitFile("slotb")
			change(syscall.SIGUSR2, 1)
			change(syscall.SIGUSR2, 1)
			w.write("go", "")
			p.expect(succeeds)
			w.equal(w.output("cat slot?"), "1\n2\n1\n1\n")
		})
	}
}

func TestUnderMakeTheLimitIsItsPool(t *testing.T) {
	w := worldWithMake(t)
	w.meeting(5)
	w.write("Makefile", "all: a b\na b:\n\t+taskq each sh meet ::: 1 2 3 4 5 6\n")
	// make itself complains if a token is missing at its end.
	w.equal(w.start("make -s -j5").expect(succeeds).stderr.String(), "")
	w.expectMeetings(12, 5)
}

func TestMakesTokensGoBackWhenTheRunIsStopped(t *testing.T) {
	w := worldWithMake(t)
	w.write("Makefile", `all:
	+taskq each 'touch {}; sleep 300' ::: a b c d & until test -e c; do sleep 0.02; done; kill $$!; wait
`)
	said := w.start("make -s -j3").expect(succeeds).stderr.String()
	if strings.Contains(said, "jobserver") || w.exists("d") {
		t.Errorf("the fourth job started: %v; stderr: %s", w.exists("d"), said)
	}
}

func TestALimitOfItsOwnBeatsMakesPool(t *testing.T) {
	w := worldWithMake(t)
	w.meeting(3)
	w.write("Makefile", "all:\n\t+taskq each -j 3 sh meet ::: 1 2 3 4\n")
	w.output("make -s -j2")
	w.expectMeetings(4, 3)
}

func TestAPoolOutOfReachIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	p := w.start("MAKEFLAGS=' -j3 --jobserver-auth=3,4' taskq run -v -c true -c true 3> three 4> four").expect(succeeds)
	w.contains(p.stderr.String(), "a recipe that starts with +")
	w.equal(w.read("three")+w.read("four"), "")
}

func TestTheLimitIsSharedWithMakesAndTaskqs(t *testing.T) {
	for style, jobs := range map[string]string{"pipe": "-c 'make -s' -c 'make -s'", "fifo": `-c "$nested"`} {
		t.Run(style, func(t *testing.T) {
			w := worldWithMake(t)
			w.meeting(5)
			w.write("Makefile", "all: a b c d\na b c d:\n\tsh meet\n")
			w.output(`nested='taskq each sh meet ::: 1 2 3 4'; mkdir tmp; ` +
				`TMPDIR=tmp taskq run -j 5 -c "$nested" --jobserver ` + style + " " + jobs + " && rmdir tmp")
			w.expectMeetings(4+4*strings.Count(jobs, "-c"), 5)
		})
	}
}

func TestATokenLostWithAKilledJobComesBack(t *testing.T) {
	w := worldWithMake(t)
	w.meeting(3)
	w.write("Makefile", "all: a b c\na b:\n\ttouch $@; sleep 300\n"+
		"c:\n\tuntil test -e a -a -e b; do sleep 0.02; done; kill -KILL 0\n")
	w.write("jobs.yaml", `
- {name: killed, cmd: make, allow_failure: true}
- {cmd: sh meet, needs: killed, matrix: {n: [1, 2, 3, 4, 5]}}
`)
	w.contains(w.start("taskq run jobs.yaml -j 3 --jobserver pipe").expect(succeeds).stderr.String(), "SIGKILL")
	w.expectMeetings(5, 3)
}

func TestAScriptOfAnotherLanguageKeepsThePool(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("perl is not installed")
	}
	w := worldWithMake(t)
	w.meeting(3)
	w.write("Makefile", "all: a b c\na b c:\n\tsh meet\n")
	w.write("jobs.yaml", `- "#!/usr/bin/env perl\nprint $ENV{MAKEFLAGS}; exit system('make -s') >> 8"`)
	p := w.start("taskq run jobs.yaml -q -j 3 --jobserver pipe").expect(succeeds)
	w.contains(p.stdout.String(), " -j --jobserver-fds=") // as make 3.81 needs it
	w.equal(p.stderr.String(), "")
	w.expectMeetings(3, 3)
}
