package fleet_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// shell runs a line in the submitter's directory, and returns its words.
func (f *fleet) shell(line string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = f.dir
	said, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, said)
	}
	return strings.Join(strings.Fields(string(said)), " ")
}

func (f *fleet) wantShell(line, want string) {
	f.Helper()
	if got := f.shell(line); got != want {
		f.Errorf("%s printed %q, want %q", line, got, want)
	}
}

func TestWorkThatWouldNotComeBackFailsTheJob(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j4")
	f.shell("git init -q .; echo '*.pyc' >.gitignore; echo text >in")
	f.transfer(`
- {name: edits, inputs: in, outputs: a, cmd: touch a; echo more >>in}
- {name: removes, inputs: in, cmd: rm in}
- {name: makes, inputs: in, cmd: mkdir d; touch d/new x.pyc .hidden}
- {name: clones, outputs: repo, cmd: mkdir -p repo/.git; touch repo/.git/HEAD}
`).want(1, "4 failed").want(1, "edits: it changed in,").want(1, "removes: it changed in,").
		want(1, "it made d/new, which").want(1, "repo/.git comes back only by name")
	f.start("each", "--remote", "--transfer", "--inputs={}", "cp {} {}.bak", ":::", "in").want(1, "it made in.bak,")
	f.transfer(`
- {inputs: in, cmd: 'cp in .copy; mv .copy in; mkdir .cache empty; touch .cache/a x.pyc'}
- {inputs: in, outputs: [], cmd: rm in; touch new}
- {outputs: [with, with/.git], cmd: mkdir -p with/.git; touch with/.git/HEAD by-product}
- {outputs: [without, '!without/.git'], cmd: mkdir -p without/.git; touch without/.git/HEAD}
`).want(0, "4 ok")
	f.wantShell("cat in; find with without; test ! -e a -a ! -e new", "text with with/.git with/.git/HEAD without")
}

func TestWhatAJobRemovesFromItsOutputsIsRemovedHere(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j1")
	f.shell("mkdir -p src/sub out; touch src/a src/sub/b out/mine.txt")
	const jobs = `
- {name: copy, inputs: src, outputs: [out, '!out/*.txt'], cmd: rm -rf out/gen; cp -R src out/gen}
- {name: list, needs: copy, inputs: [], outputs: list, cmd: find out -type f >list}`
	f.transfer(jobs).want(0, "2 ok")
	f.shell("rm -r src/sub")
	f.transfer(jobs).want(0, "2 ok")
	f.wantShell("cat list; find out | sort", "out/gen/a out out/gen out/gen/a out/mine.txt")
}

func TestLinksAndEmptyDirectoriesTravelBothWays(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j1")
	f.shell(`mkdir -p lib src/empty real; echo shared >lib/x; ln -s real built
		ln -s ../lib src/one; ln -s ../lib src/two; ln -s me@host.1 src/.#lock
		ln -s /no/such src/far; ln -s . src/self`)
	f.transfer(`
- inputs: src
  outputs: built/out
  cmd: |
    mkdir -p built/out/empty; mkdir -m 700 built/out/private
    { cat src/one/x src/two/x; ls -A src; readlink src/.#lock; } >built/out/seen
    ln -s seen built/out/link
`).want(0, "")
	f.wantShell("cd real/out; cat link; readlink link; ls -d empty; ls -ld private | cut -c1-10",
		"shared shared .#lock empty far one self two me@host.1 seen empty drwx------")
}

func TestAnEditMadeHereWhileAJobRunsIsKept(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j1")
	f.shell("mkdir src; echo old >src/notes")
	editDuring := func(command, text string) *process {
		f.shell("rm -f began release")
		wait := fmt.Sprintf("echo >%s/began; until [ -e %[1]s/release ]; do sleep 0.02; done", f.dir)
		run := f.transfer("- {inputs: src/notes, outputs: src, cmd: '" + command + "; " + wait + "'}")
		f.awaitFile("began")
		f.write("src/notes", text)
		f.write("release", "")
		return run
	}
	editDuring("cp src/notes src/copy", "edited\n").want(0, "")
	f.wantShell("cat src/notes src/copy", "edited old")
	editDuring("rm src/copy; echo theirs >src/notes", "edited again\n").want(1, "src/notes changed here too")
	f.wantShell("cat src/notes src/copy", "edited again old")
}

func TestATransferredJobSeesItsEarlierOutputsAndItsIfSeesAllFiles(t *testing.T) {
	f := onRedis(t)
	f.farWorker("-j2")
	f.shell("echo secret >key; echo old >log; touch undeclared")
	f.transfer(`
- {if: test ! -e key, outputs: key, cmd: echo other >key}
- {if: test -e undeclared, outputs: log, cmd: echo new >>log}
`).want(0, "")
	f.wantShell("cat key log", "secret old new")
}
