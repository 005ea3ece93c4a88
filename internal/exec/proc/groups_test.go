package proc

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/text/shell"
)

func TestNoRowOfTheGroupTableCrossesAPage(t *testing.T) {
	if os.Getpagesize()%rowWidth != 0 {
		t.Errorf("rows of %d bytes do not fill a page of %d", rowWidth, os.Getpagesize())
	}
}

func TestNoGroupBelowTwoIsSignalled(t *testing.T) {
	const onlyAsk = 0 // the signal that is never delivered
	for _, group := range []int{1, 0, -1, -os.Getpid()} {
		if signalGroup(group, onlyAsk) {
			t.Errorf("group %d was signalled", group)
		}
	}
}

func TestGuardianPassesOverGroupsBelowTwo(t *testing.T) {
	// With its kill swapped for echo, the script signals nothing.
	script := strings.ReplaceAll(guardianScript, "kill ", "echo ")
	if strings.Contains(script, "kill") {
		t.Fatalf("this script could still signal:\n%s", script)
	}
	guardian := exec.Command(shell.System, "-c", "exec 3<&0 </dev/null\n"+script)
	guardian.Stdin = strings.NewReader(blankRow + "1  \n  0\n01\n-1\n1 23\nx\n   2\n 4321\n")
	got, _ := guardian.Output() // its status is that of its last step
	if want := "-s KILL -- -2\n-s KILL -- -4321\n"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
