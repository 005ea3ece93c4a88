package job

import (
	"path"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// MatchName reports whether name is the glob's own text, or matches it. A slash
// is a character like any other.
func MatchName(glob, name string) (bool, error) {
	if name == glob {
		return true, nil
	}
	if rest, anywhere := strings.CutPrefix(glob, "**/"); anywhere { // That includes the top folder.
		if matched, _ := MatchName(rest, name); matched {
			return true, nil
		}
	}
	matched, err := path.Match(hideSlashes(glob), hideSlashes(name))
	if err != nil {
		return false, hint.Errorf(`close the bracket, or write \[ for a literal one`, "%q: %w", glob, err)
	}
	return matched, nil
}

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
