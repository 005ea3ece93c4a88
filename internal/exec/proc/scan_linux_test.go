package proc

import (
	"os/exec"
	"testing"
)

func TestAProcessShowsItsTagThroughAnExec(t *testing.T) {
	const again = `exec /bin/sh -c "$0" "$0"`
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", again, again)
	cmd.Env = []string{tagVariable + "=mine"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	for range 500 {
		if tag := readTag(cmd.Process.Pid); tag != "mine" {
			t.Fatalf("the tag is %q", tag)
		}
	}
}
