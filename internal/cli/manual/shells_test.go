package manual

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"testing"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/creack/pty"

	"github.com/taskq/taskq/internal/dev/testbin"
)

// TestTab presses Tab in the real shells. The taskq on their PATH only records
// its arguments, so the record shows what each line became, and that nothing
// but Enter ever ran it. It leaves the query for job names to the real one.
func TestTab(t *testing.T) {
	lines := []struct{ typed, want string }{
		{"rep\t", "report"},
		{"run --fail-\t", "run --fail-fast"},
		{"run --output gr\t", "run --output group"},
		{"run --ci=gitl\t", "run --ci=gitlab"},
		{"run -o pre\t", "run -o prefix"},
		{"run -j 4 two\t", "run -j 4 two words.yaml"},
		{"run jobs.yaml --log job\t", "run jobs.yaml --log jobs.yaml"},
		{"run --timeout job\t", "run --timeout job"},
		{"run jobs.yaml -- job\t", "run jobs.yaml -- jobs.yaml"},
		{"each -j 4 --dry\t", "each -j 4 --dry-run"},
		{"each -j 4 someprog\t job\t", "each -j 4 someprogram jobs.yaml"},
		{"each ./su\tto\t x", "each ./sub/tool x"},
		{"run at12:3\t", "run at12:30.yaml"},
		{"run at12:\t", "run at12:30.yaml"},
		{"run --log=at12:3\t", "run --log=at12:30.yaml"},
		{"run host:d\tin\t", "run host:dir/inner.yaml"},
		{"run 'two w\t", "run two words.yaml"},
		{"run two\\ w\t", "run two words.yaml"},
		{"each -e A=b:c someprog\t", "each -e A=b:c someprogram"},
		{"add --dir su\tx", "add --dir sub/x"},
		{"run li\t", "run lint"},
		{"run -j 2 lint bu\t", "run -j 2 lint build"},
		{"run build:m\t", "run build:mac,1"},
		{"run od\t", "run odd $(taskq x)"},
		{"run --skip li\t --only=bu\t", "run --skip lint --only=build"},
		{"run other.yml de\t", "run other.yml deploy"},
		{"run -f oth\t de\t", "run -f other.yml deploy"},
		{"run lint -- bu\t", "run lint -- bu"},
		{"completion fi\t", "completion fish"},
	}
	for _, shell := range []struct{ name, flags, file, setup string }{
		{"bash", "--norc -i", "script", "source ./script"},
		{"zsh", "-f -i", "_taskq", "fpath+=($PWD); autoload -U compinit; compinit -u -D"},
		{"zsh", "-f -i", "script", "autoload -U compinit; compinit -u -D; source ./script"},
		{"fish", "--no-config -i", "script", "source ./script"},
	} {
		t.Run(shell.name, func(t *testing.T) {
			if _, err := exec.LookPath(shell.name); err != nil {
				t.Skip(err)
			}
			script, err := exec.Command(testbin.Path(t), "completion", shell.name).Output()
			if err != nil {
				t.Fatal(err)
			}
			t.Parallel()
			recorder := "#!/bin/sh\n[ \"$1\" = " + JobQuery + " ] && exec '" + testbin.Path(t) + "' \"$@\"\n" +
				"echo \"$*\" >>record\n"
			dir := dirWith(t, map[string]string{
				shell.file: string(script), "jobs.yaml": "", "two words.yaml": "", "record": "",
				"taskq.yaml": "jobs:\n  lint: {cmd: taskq ran, if: taskq asked}\n" +
					"  build: {cmd: x, matrix: {os: [linux, mac], n: [1]}}\n  'odd $(taskq x)': x\n",
				"other.yml": "jobs: {deploy: x}",
				"sub/tool":  "#!/bin/sh\n", "at12:30.yaml": "", "host:dir/inner.yaml": "", "summary": "",
				"bin/taskq": recorder, "bin/someprogram": "#!/bin/sh\n",
			})
			keys, want := shell.setup+"\r", ""
			for _, line := range lines {
				if shell.name == "fish" && strings.Contains(line.typed, "at12:") && line.typed != "run at12:3\t" {
					continue // Fish, for any command, also offers files for what follows a colon.
				}
				keys, want = keys+"taskq "+line.typed+"\r", want+line.want+"\n"
			}
			screen := typeInto(t, dir, keys+"exit\r", shell.name, strings.Fields(shell.flags)...)
			if got, _ := os.ReadFile(filepath.Join(dir, "record")); string(got) != want {
				t.Errorf("ran:\n%s\nwant:\n%s\nscreen: %q", got, want, screen)
			}
		})
	}
}

func dirWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// typeInto runs a shell on a terminal until the keys end it, and returns what it drew.
func typeInto(t *testing.T, dir, keys, shell string, flags ...string) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// Keys that arrive between two prompts must not be edited by the terminal.
	args := append([]string{"-c", `stty -icanon; echo ready; exec "$@"`, "sh", shell}, flags...)
	cmd := exec.CommandContext(ctx, "sh", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + dir + "/bin:" + os.Getenv("PATH"), "HOME=" + dir, "TERM=dumb"}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	drawn := bufio.NewReader(terminal)
	_, err = drawn.ReadString('\n')
	if err == nil {
		_, err = terminal.WriteString(keys)
	}
	screen, _ := io.ReadAll(drawn) // ends with an error when the shell has gone
	if err := errors.Join(err, cmd.Wait()); err != nil {
		t.Errorf("%s: %v", shell, err)
	}
	return string(screen)
}

func TestPageKeepsTextAsTyped(t *testing.T) {
	page := Page("1.0", []*cli.Command{{Name: "x", Description: ".so other\n  printf '\\n' --é"}})
	if want := "\\&.so other\n.nf\n\\&  printf \\(aq\\en\\(aq \\-\\-\\[u00E9]\n"; !strings.Contains(page, want) {
		t.Errorf("no %q in:\n%s", want, page)
	}
}
