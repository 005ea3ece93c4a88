package cli_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

var shownCommand = regexp.MustCompile("`(taskq(?: [^`]+)?)`")

// playground is a directory with the files that hints take as examples.
func playground(t *testing.T) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"jobs.yaml": "- echo from the file\n", "commands.txt": "echo from the list\n", "a.log": "",
		"Makefile": "test:\n\t@echo made\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func shellLine(t *testing.T, dir, line string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.WaitDelay = time.Second
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errs
	cmd.Env = []string{
		"PATH=" + filepath.Dir(testbin.Path(t)) + ":" + os.Getenv("PATH"), "HOME=" + dir, "TASKQ_JOBS=1",
		testbin.FailOnRace(t),
	}
	err = cmd.Run()
	return out.String(), errs.String(), err
}

// Each line is typed, then the last command that taskq shows in its answer takes
// its place, between the same before and after.
func TestAHintedCommandDoesWhatWasMeant(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ before, typed, after, want string }{
		{"", "run 'echo a' 'echo b' -o lines", "", "a\nb\n"},
		{"", "run 'echo a' -o lines", "", "a\n"},
		{"", "run -o lines echo 'a  b'", "", "a  b\n"},
		{"", "run -k ls -d a.log", "", "a.log\n"},
		{"", "run -k echo a --halt never,ever", "", "a --halt never,ever\n"},
		{"", "run echo {}! ::: a b", "", "a!\nb!\n"},
		{"", "-k ::: 'echo a' 'echo b'", "", "a\nb\n"},
		{"seq 2 |", "-j2 -k echo {}", "", "1\n2\n"},
		{"seq 2 |", "-P1 -r echo", "", "1\n2\n"},
		{"echo a.log |", "-j2 ls {}", "", "a.log\n"},
		{"echo echo a |", "-j2", "", "a\n"},
		{"echo echo a |", "", "", "a\n"},
		{"", "echo ::: a", "", "a\n"},
		{"", "-k /bin/echo -n a", "", "a"},
		{"", "jobs.yaml -k", "", "from the file\n"},
		{"", "commands.txt", "", "from the list\n"},
		{"", "-k run jobs.yaml", "", "from the file\n"},
		{"", "each --joblog 'my log' echo ::: a", "&& test -s 'my log'", "a\n"},
		{"", "each --halt soon,fail=2 'echo {}; false' ::: a b c", "|| true", "a\nb\n"},
		{"", "each --halt=now,fail=1 'echo {}; false' ::: a b c", "|| true", "a\n"},
		{"", "each --delay 0.01 --bar echo ::: a b", "", "a\nb\n"},
		{"printf 'a\\0b\\0' |", "each -0rt -L2 echo", "", "a b\n"},
		{"", "each -N2 -k echo {2}{1} ::: a b c d", "", "ba\ndc\n"},
		{"printf 'a b\\nc\\n' |", "each -P1 -I X echo X.", "", "a b.\nc.\n"},
		{"", "run --ungroup jobs.yaml", "", "from the file\n"},
		{"", "add --name n echo 'a  b'", "&& taskq worker --drain && taskq logs n", "n\na  b\n"},
		{"", "add --name n 'echo a' 'echo b'", "&& taskq worker --drain && taskq logs n", "n\na\n"},
		{"", "add --pool p jobs.yaml", ">/dev/null && taskq ls --pool p | grep -c 'from the file'", "1\n"},
		{"", "--pool p add --name n true", "", "n\n"},
		{"", "add --queue 'my queue' --pool p 'touch ran'",
			"&& taskq wait --queue 'my queue' --pool p && taskq worker --stop --queue 'my queue' --pool p && ls ran",
			"ran\n"},
		{
			"taskq add --name -n true >/dev/null 2>&1; taskq cancel -- -n;",
			"edit --retries 1 -- -n", "&& taskq ls | grep -c ready", "1\n",
		},
		{"", "ls --nonsense", "| grep -c Usage", "1\n"},
	} {
		t.Run(c.typed, func(t *testing.T) {
			t.Parallel()
			dir := playground(t)
			_, answer, _ := shellLine(t, dir, c.before+" taskq "+c.typed)
			shown := shownCommand.FindAllStringSubmatch(answer, -1)
			if shown == nil {
				t.Fatalf("no command in %q", answer)
			}
			line := c.before + " " + shown[len(shown)-1][1] + " " + c.after
			if stdout, stderr, err := shellLine(t, dir, line); err != nil || stdout != c.want {
				t.Errorf("%s: got %q, %v; want %q\n%s", line, stdout, err, c.want, stderr)
			}
		})
	}
}

// The commands that stand whole in the source are examples, or have words in capitals to fill in.
func TestEveryCommandQuotedInTheSourceWorks(t *testing.T) {
	t.Parallel()
	fillIn := strings.NewReplacer("FILE", "jobs.yaml", "COMMAND", "run")
	commands := map[string]bool{}
	sources, _ := filepath.Glob("*.go")
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		for _, shown := range shownCommand.FindAllStringSubmatch(string(text), -1) {
			if !strings.HasSuffix(source, "_test.go") && !strings.Contains(shown[1], `"`) {
				commands[fillIn.Replace(shown[1])] = true
			}
		}
	}
	if len(commands) < 5 {
		t.Errorf("found only %v", commands)
	}
	for command := range commands {
		_, stderr, err := shellLine(t, playground(t), "taskq run jobs.yaml --log run.log && true | "+command)
		if err != nil {
			t.Errorf("%s: %v\n%s", command, err, stderr)
		}
	}
}
