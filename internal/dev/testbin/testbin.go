// Package testbin gives tests the real taskq binary, built with the tags and
// the race detector that they are.
package testbin

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/taskq/taskq/internal/text/shell"
)

// Path returns the path of a binary named taskq, alone in its directory.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// RunParallel is a TestMain that runs n parallel tests at a time, however few the cores: tests of the
// binary mostly wait. It runs half as many where each needs more CPU time. A -parallel flag overrides it.
func RunParallel(m *testing.M, n int) {
	if Race() || os.Getenv(emulatorVariable) != "" {
		n /= 2
	}
	if err := flag.Set("test.parallel", strconv.Itoa(n)); err != nil {
		panic(err)
	}
	m.Run()
}

// LeaveCI clears the variables by which taskq knows that it runs in CI, where it
// cuts and quotes text in another way.
func LeaveCI() {
	for _, name := range []string{"CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD"} {
		os.Unsetenv(name)
	}
}

// Race reports whether the race detector is on.
func Race() bool { return setting("-race") == "true" }

// setting returns one of the settings that the running test was built with, or "".
func setting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

// FailOnRace returns a variable for taskq's environment that fails t if taskq
// has a data race. Its exit status would not tell when a signal ends it.
func FailOnRace(t testing.TB) string {
	reports := t.TempDir()
	t.Cleanup(func() {
		entries, err := os.ReadDir(reports)
		if err != nil {
			t.Error(err)
		}
		for _, entry := range entries {
			report, _ := os.ReadFile(filepath.Join(reports, entry.Name())) // the test fails either way
			t.Errorf("taskq had a data race:\n%s", report)
		}
	})
	return fmt.Sprintf("GORACE=%s log_path=%q", exitAtOnce, filepath.Join(reports, "race"))
}

// A binary with the race detector otherwise sleeps a second as it exits.
const exitAtOnce = "atexit_sleep_ms=0"

// The binary stays in the cache directory, so that the test processes of all
// packages share one and the go command links it only when it is out of date.
var build = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	root := filepath.Dir(string(goMod))
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	// Test runs that are built in different ways may overlap, so each way has its own binary.
	way := fmt.Sprintln(root, runtime.GOARCH, Race(), setting("-tags"), setting("-trimpath"), setting("CGO_ENABLED"))
	dir := filepath.Join(cache, "taskq-test", fmt.Sprintf("%.8x", sha256.Sum256([]byte(way))))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "taskq")
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", Race()), "-tags="+setting("-tags"),
		"-ldflags=-w", "-o", path, ".")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building taskq: %w\n%s", err, out)
	}
	if emulator := os.Getenv(emulatorVariable); emulator != "" {
		return emulated(emulator, path)
	}
	return path, os.Setenv("GORACE", exitAtOnce)
})

// emulatorVariable names the program, such as qemu-aarch64, that runs binaries of another architecture.
const emulatorVariable = "TASKQ_TEST_EMULATOR"

// SkipIfEmulated skips a test that QEMU cannot run. There taskq cannot execute
// itself, never learns why an exec failed, passes on no ignored signal, and is
// not alone under its limits.
func SkipIfEmulated(t testing.TB) {
	t.Helper()
	if os.Getenv(emulatorVariable) != "" {
		t.Skip("an emulator cannot run this")
	}
}

// emulated returns a script named taskq that becomes the emulator of the binary.
func emulated(emulator, binary string) (string, error) {
	path := filepath.Join(filepath.Dir(binary), "emulated", "taskq")
	script := []byte("#!/bin/sh\nexec " + shell.Join([]string{emulator, binary}) + ` "$@"` + "\n")
	if present, _ := os.ReadFile(path); bytes.Equal(present, script) {
		return path, nil // Another package's tests may be running it.
	}
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, script, 0o755))
}

// dependOnSources keeps go test from reusing a result after the binary has
// changed: its cache notes the directories that a test has listed.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return filepath.SkipDir
		}
		return err
	})
}
