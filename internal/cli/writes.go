package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/input"
	"github.com/taskq/taskq/internal/input/each"
)

// writtenFiles are the flags that name a file to write. A file is replaced only if it is
// empty or has the mark near its start. A run log is appended to, and checks the file itself.
var writtenFiles = []struct{ flag, kind, mark string }{
	{"junit", "JUnit report", "<testsuite"},
	{"html", "HTML page", "<!doctype html"},
	{flag: "log"},
}

// checkWrites refuses a flag that would write over a file of another kind, or one that the
// command uses for something else. It comes before anything is read or written.
func (c *invocation) checkWrites() {
	for _, written := range writtenFiles {
		path, advice := c.text(written.flag), "give --"+written.flag+" a file of its own"
		if path == "" || path == "-" || isDevice(path) {
			continue
		}
		others := c.filesBeside(written.flag)
		if slices.ContainsFunc(others, func(other string) bool { return isSameFile(path, other) }) {
			c.refuse(advice, "--%s would overwrite %s, which this command also uses", written.flag, path)
		}
		if start := startOf(path); start != "" && !strings.Contains(strings.ToLower(start), written.mark) {
			c.refuse(advice+", or remove that one", "--%s would overwrite %s, which is no %s",
				written.flag, path, written.kind)
		}
	}
	if dir := c.text("output-dir"); dir != "" {
		for _, path := range c.filesBeside("output-dir") {
			if ext := filepath.Ext(path); (ext == ".out" || ext == ".err") && isSameFile(filepath.Dir(path), dir) {
				c.refuse("give --output-dir another directory, or rename the file",
					"a job's output could overwrite %s, which this command also uses", path)
			}
		}
	}
}

// filesBeside returns the files that the command line names, other than with that flag, and stdin.
func (c *invocation) filesBeside(flag string) []string {
	paths := slices.Concat([]string{"/dev/stdin", c.text("file")}, c.list("env-file"), c.list("arg-file"))
	if flag != "log" { // A log is only appended to, so it may give the timings too.
		paths = append(paths, c.list("timings")...)
	}
	for _, written := range writtenFiles {
		if written.flag != flag {
			paths = append(paths, c.text(written.flag))
		}
	}
	areFiles := c.command.Name == "report"
	for i, operand := range c.operands {
		switch {
		case c.command.Name == "each" && each.IsListMark(operand):
			areFiles = strings.HasPrefix(operand, "::::")
		case areFiles, c.command.Name == "run" && i == 0 && (input.LooksLikeJobfile(operand) || namesJobfile(operand)):
			paths = append(paths, operand)
		}
	}
	return paths
}

// isDevice is true of /dev/stdout too where that is a file, and of a pipe.
func isDevice(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular() ||
		slices.Contains([]string{"/dev/stdout", "/dev/stderr"}, path) || strings.HasPrefix(path, "/dev/fd/")
}

// isSameFile goes by the directory and the name where neither file exists yet.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		return errA == nil && errB == nil && os.SameFile(infoA, infoB)
	}
	dirA, _ := os.Stat(filepath.Dir(a))
	dirB, _ := os.Stat(filepath.Dir(b))
	return filepath.Base(a) == filepath.Base(b) && os.SameFile(dirA, dirB)
}

// startOf returns the first bytes of a file, or none if it cannot be read.
func startOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1024))
	return string(start)
}
