package proc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

func fileHolding(t *testing.T, text string) *os.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestStdin(t *testing.T) {
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	large := strings.Repeat("0123456789", 100_000)
	for _, test := range []struct {
		cmd          string
		stdin        io.Reader
		want, reason string
	}{
		{"cat", fileHolding(t, "a file"), "a file", ""},
		{"cat", strings.NewReader(large), large, ""},
		{"cat", strings.NewReader(""), "", ""},
		{"head -c 3", strings.NewReader(large), "012", ""},
		{"true", strings.NewReader(large), "", ""},
		{"exec 3<&0; sleep 3 <&3 >/dev/null 2>&1 &", strings.NewReader(large), "", ""},
		{"cat", io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("bad disk"))), "half",
			"cannot read its input: bad disk"},
	} {
		var got bytes.Buffer
		outcome := launcher.Run(t.Context(), Command{Spec: spec{Cmd: test.cmd}},
			Streams{Stdin: test.stdin, Stdout: &got})
		if got.String() != test.want || outcome.Reason != test.reason || (outcome.Exit == 0) != (test.reason == "") {
			t.Errorf("%s: got %.20q and %+v, want %.20q and %q", test.cmd, &got, outcome, test.want, test.reason)
		}
	}
}

// Files trade numbers among themselves, which gives swaps, cycles and files that stay put.
func TestExtraDescriptorsArriveUnderAnyNumbers(t *testing.T) {
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	const count = 4
	var files []*os.File
	for i := range count {
		files = append(files, fileHolding(t, fmt.Sprint(i)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		extra, argv, want := map[int]*os.File{}, []string{"cat"}, ""
		for to, from := range random.Perm(count) {
			_, _ = files[from].Seek(0, io.SeekStart)
			extra[int(files[to].Fd())] = files[from]
			argv, want = append(argv, fmt.Sprint("/dev/fd/", files[to].Fd())), want+fmt.Sprint(from)
		}
		var got bytes.Buffer
		outcome := launcher.Run(t.Context(), Command{Spec: spec{Argv: argv}}, Streams{Stdout: &got, Extra: extra})
		if got.String() != want {
			t.Errorf("got %q, want %q: %+v", &got, want, outcome)
		}
	}
}

func TestNumbersBelowAnExtraDescriptorAreLeftAlone(t *testing.T) {
	launcher := newTestLauncher(t, "PATH=/usr/bin:/bin")
	private := fileHolding(t, "private ")
	given, err := syscall.Dup(int(fileHolding(t, "given ").Fd())) // not close-on-exec
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(given)
	var got bytes.Buffer
	command := Command{Spec: spec{Cmd: fmt.Sprintf("cat /dev/fd/%d /dev/fd/%d /dev/fd/99", private.Fd(), given)}}
	launcher.Run(t.Context(), command, Streams{Stdout: &got, Stderr: io.Discard,
		Extra: map[int]*os.File{99: fileHolding(t, "extra")}})
	if want := "given extra"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
