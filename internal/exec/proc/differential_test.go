package proc

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
	"github.com/taskq/taskq/internal/job/command"
	"github.com/taskq/taskq/internal/text/shell"
)

type spec = command.Spec

func newTestLauncher(t *testing.T, env ...string) *Launcher {
	t.Helper()
	launcher, err := NewLauncher(Options{Grace: time.Second, Env: append(env, "LC_ALL=C")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(launcher.Close)
	return launcher
}

// awkwardTree has programs that only a careful look-up finds, or rightly misses.
func awkwardTree(t *testing.T) (dir, path string) {
	dir = t.TempDir()
	const show = "#!/bin/sh\nprintf '[%s]' \"${0##*/}\" \"$@\" \"$A\"\n"
	for name, file := range map[string]struct {
		text string
		mode os.FileMode
	}{
		"first/show":       {show, 0o755},
		"first/shadowed":   {"#!/bin/sh\necho not executable", 0o644},
		"second/shadowed":  {"#!/bin/sh\necho second", 0o755},
		"first/folder/x":   {"", 0o644},
		"second/folder":    {"#!/bin/sh\necho past the folder", 0o755},
		"first/denied":     {show, 0o644},
		"first/bare":       {"echo no shebang \"$@\"; exit 4", 0o755},
		"first/blank":      {"", 0o755},
		"first/orphan":     {"#!/no/such/interpreter\n", 0o755},
		"first/echo":       {"#!/bin/sh\nprintf 'not the builtin'", 0o755},
		"first/if":         {show, 0o755},
		"first/A=1":        {show, 0o755},
		"first/-dash":      {show, 0o755},
		"first/selfkill":   {"#!/bin/sh\nkill -TERM $$", 0o755},
		"relative/nearby":  {show, 0o755},
		"here":             {show, 0o755},
		"private/only-own": {show, 0o755},
	} {
		name = filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(file.text), file.mode))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir, "PATH=" + dir + "/first:" + dir + "/second:relative:/usr/bin:/bin"
}

func generatedCommands() (commands []string) {
	programs := strings.Fields(`show shadowed folder denied bare blank orphan echo if A=1 -dash selfkill nearby here
		./here first/show first/denied ./first missing ./missing only-own true false cd exit : printf test pwd umask`)
	arguments := []string{"a", "-n", "--x=1", "a,b:c@d%e+f", "A=2", "*", "h?re", "~", "$A", "'q r'", `"$A"`, `a\ b`,
		"#c", "a#b", "{a,b}", "é", "\t", "  ", "; show", "| cat", "&& show", "3", "!", "(", "\r", "\xff"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		command := strings.Repeat(" ", random.IntN(2)) + programs[random.IntN(len(programs))]
		for range random.IntN(4) {
			command += " " + arguments[random.IntN(len(arguments)/(1+3*random.IntN(2)))]
		}
		commands = append(commands, command)
	}
	return append(commands, programs...)
}

func TestCommandsMeanWhatTheyDoToSh(t *testing.T) {
	dir, path := awkwardTree(t)
	launcher := newTestLauncher(t, path, "A=from env")
	commands := append(generatedCommands(), "n=5; echo $n", "A=1 show", "! show", "time", "exec show", "cat",
		"printenv PWD", "+x")
	direct := 0
	for i, script := range commands {
		command := Command{Spec: spec{Cmd: script, Dir: dir}}
		if i%5 == 0 {
			command.Env = []string{"PATH=private::/bin", "A=own"}
		}
		var got, want bytes.Buffer
		outcome := launcher.Run(t.Context(), command, Streams{Stdout: &got, Stderr: new(bytes.Buffer)})

		// The outer shell turns a death by signal into a status.
		sh := exec.Command(shell.System, "-c", `/bin/sh -c -- "$0"; exit $?`, script)
		sh.Dir, sh.Env, sh.Stdout = dir, append([]string{path, "A=from env", "LC_ALL=C", "PWD=" + dir}, command.Env...),
			&want
		_ = sh.Run() // its status is compared below
		if got.String() != want.String() || outcome.Exit != sh.ProcessState.ExitCode() {
			t.Errorf("%q with %v: got %q, exit %d; sh gives %q, exit %d", script, command.Env, &got, outcome.Exit,
				&want, sh.ProcessState.ExitCode())
		}
		if shell.PlainWords(script) != nil {
			direct++
		}
	}
	if direct < len(commands)/4 {
		t.Errorf("only %d of %d commands took the path that skips the shell", direct, len(commands))
	}
}

func TestShellChoice(t *testing.T) {
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	for _, test := range []struct {
		command      Command
		want, reason string
	}{
		{Command{Spec: spec{Cmd: "echo a\nfalse\necho b"}}, "a\n", "exit 1"},
		{Command{Spec: spec{Cmd: "false || echo a\necho b\n"}}, "a\nb\n", ""},
		{Command{Spec: spec{Cmd: "false; echo a\n"}}, "a\n", ""},
		{Command{Spec: spec{Cmd: "false | cat", Shell: "bash -o pipefail"}}, "", "exit 1"},
		{Command{Spec: spec{Cmd: "ls", Shell: "echo"}}, "-c ls\n", ""},
		{Command{Spec: spec{Argv: []string{"echo", "$A", "slot \x00"}}, Slot: 7}, "$A slot 7\n", ""},
		{Command{Spec: spec{Cmd: "echo $TASKQ_JOB_NAME $TASKQ_SLOT $TASKQ_ATTEMPT"}, Name: "n", Slot: 2, Attempt: 3},
			"n 2 3\n", ""},
		{Command{Spec: spec{Cmd: "exec > /dev/null; kill -SEGV $$"}}, "", "killed by SIGSEGV"},
		{Command{Spec: spec{Cmd: "ls", Dir: "/no/such"}}, "",
			`cannot enter the directory "/no/such": no such file or directory`},
		{Command{Spec: spec{Cmd: "echo a; sleep 30", Timeout: 500 * time.Millisecond}}, "a\n", "timed out after 500ms"},
		{Command{Spec: spec{Cmd: "exec > >(cat); echo late", Shell: "bash"}}, "late\n", ""},
	} {
		t.Run(test.command.Cmd, func(t *testing.T) {
			if test.command.Dir != "" {
				testbin.SkipIfEmulated(t)
			}
			var got bytes.Buffer
			outcome := launcher.Run(t.Context(), test.command, Streams{Stdout: &got})
			if got.String() != test.want || outcome.Reason != test.reason {
				t.Errorf("%+v: got %q and %q, want %q and %q", test.command, &got, outcome.Reason, test.want,
					test.reason)
			}
		})
	}
}
