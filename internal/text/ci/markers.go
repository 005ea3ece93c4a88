package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Fold is a titled part of the log.
type Fold struct {
	// Title is one line that has been through Defuse.
	Title      string
	Start, End time.Time
	Collapsed  bool
	// Number tells the folds of one process apart.
	Number int
}

// gitLabErase is part of GitLab's syntax, which needs the 0 that ansi.EraseLine leaves out.
const gitLabErase = "\x1b[0K"

// Markers returns the lines that go before and after a fold's text.
func (s System) Markers(fold Fold) (before, after string) {
	if s == GitHub {
		if !fold.Collapsed { // GitHub has no group that starts open.
			return fold.Title + "\n", ""
		}
		return "::group::" + escapeData(fold.Title) + "\n", "::endgroup::\n"
	}
	// The name holds no text of the user's, and differs between processes.
	name, option := fmt.Sprintf("taskq_%d_%d", os.Getpid(), fold.Number), ""
	if fold.Collapsed {
		option = "[collapsed=true]"
	}
	marker := func(kind string, at time.Time, option string) string {
		return fmt.Sprintf("%ssection_%s:%d:%s%s\r%[1]s", gitLabErase, kind, at.Unix(), name, option)
	}
	return marker("start", fold.Start, option) + fold.Title + "\n", marker("end", fold.End, "") + "\n"
}

// Annotation is an error or a warning that GitHub shows beside a line of a file.
type Annotation struct {
	Warning bool
	// Path and Line are optional.
	Path           string
	Line           int
	Title, Message string
}

// Command returns the line that makes the annotation. The runner undoes its
// escapes before it looks for secrets.
func (a Annotation) Command() string {
	level, place := "error", ""
	if a.Warning {
		level = "warning"
	}
	if a.Path != "" && a.Line > 0 {
		place = fmt.Sprintf("file=%s,line=%d,", escapeProperty(inRepository(a.Path)), a.Line)
	}
	return fmt.Sprintf("::%s %stitle=%s::%s\n", level, place, escapeProperty(a.Title), escapeData(a.Message))
}

// inRepository returns path as GitHub looks it up: from the checkout's root.
func inRepository(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute)
		if err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return filepath.Clean(path)
}

func escapeData(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escapeData(text))
}
