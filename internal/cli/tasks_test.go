package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/taskq/taskq/internal/dev/testbin"
)

func writeProject(t *testing.T) (dir, below string) {
	dir = t.TempDir()
	below = filepath.Join(dir, "below")
	text := "default: hello\njobs:\n  hello: echo hello \"$@\"\n  deploy: echo deployed\n"
	err := errors.Join(os.Mkdir(below, 0o755), os.WriteFile(filepath.Join(dir, "taskq.yaml"), []byte(text), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	return dir, below
}

func TestABareRunOnATerminalRunsTheDefault(t *testing.T) {
	t.Parallel()
	_, below := writeProject(t)
	terminal, stdin, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer stdin.Close()
	cmd := exec.Command(testbin.Path(t), "run", "-o", "lines")
	cmd.Dir, cmd.Stdin, cmd.Env = below, stdin, []string{testbin.FailOnRace(t)}
	if stdout, err := cmd.Output(); err != nil || string(stdout) != "hello\n" {
		t.Errorf("got %q, %v", stdout, err)
	}
}

func TestAnotherUsersFileAboveIsNotRead(t *testing.T) {
	t.Parallel()
	dir, below := writeProject(t)
	if err := os.Chown(filepath.Join(dir, "taskq.yaml"), os.Geteuid()+1, -1); err != nil {
		t.Skip(err)
	}
	stdout, stderr, err := shellLine(t, below, "taskq __jobs run ''; taskq run hello")
	if err == nil || stdout != "" || !strings.Contains(stderr, "belongs to another user") {
		t.Errorf("from below: got %q, %q, %v", stdout, stderr, err)
	}
	if stdout, _, err := shellLine(t, dir, "taskq run hello -k"); err != nil || stdout != "hello\n" {
		t.Errorf("in its directory: got %q, %v", stdout, err)
	}
}

func TestHintsAboutAProjectWork(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{
		"taskq deploy -k":                "deployed\n",
		"taskq run -k hello -race -- x":  "hello -race -- x\n",
		"taskq run -k 'echo a' 'echo b'": "a\nb\n",
	} {
		_, below := writeProject(t)
		_, answer, _ := shellLine(t, below, typed)
		quoted := strings.Split(answer, "`")
		if len(quoted) != 3 {
			t.Errorf("%s: no command in %q", typed, answer)
		} else if stdout, stderr, err := shellLine(t, below, quoted[1]); err != nil || stdout != want {
			t.Errorf("%s: got %q, %v; want %q\n%s", quoted[1], stdout, err, want, stderr)
		}
	}
}
