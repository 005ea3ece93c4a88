package run_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestEnterLeavesNoStaleBarAndJobsKeepToTheirLines(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("tmux"); err != nil {
		t.Skip("tmux is not installed")
	}
	w.write("jobs.yaml", "jobs:\n"+
		`  j: until test -e go; do sleep 0.02; done; printf '\033cone\nold\033[2K\033[1Gtwo\n'`)
	const tmux = "tmux -S socket -f /dev/null "
	screen := func() string { return w.output(tmux + "capture-pane -p -S -") }
	w.output(tmux + "new-session -d -x 60 -y 12 " +
		"'echo before; taskq run jobs.yaml; stty -a > settings; echo over; sleep 300'")
	t.Cleanup(func() { w.output(tmux + "kill-server") })
	w.await("the bar", func() bool { return strings.Contains(screen(), "0/1 done") })
	w.output(tmux + "send-keys Enter Enter Enter; touch go")
	w.await("the end", func() bool { return strings.Contains(screen(), "over") })
	if shown := screen(); !strings.HasPrefix(shown, "before\nj | one\nj | two\ntaskq: 1 job") {
		t.Errorf("the screen is:\n%s", shown)
	}
	w.contains(w.read("settings"), " echo ")
}
