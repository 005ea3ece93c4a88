package job

import (
	"path"
	"strings"

	"github.com/taskq/taskq/internal/text/hint"
)

// MatchName reports whether name is the glob's own text, or matches it. A slash
// is a character like any other, except that **/ stands for any folders or none.
func MatchName(glob, name string) (bool, error) {
	if name == glob {
		return true, nil
	}
	top, rest, anywhere := strings.Cut(glob, "**/")
	if anywhere && (top == "" || strings.HasSuffix(top, "/") && !strings.ContainsAny(top, `*?[\:`)) {
		below, isBelow := strings.CutPrefix(name, top)
		matched, err := matchInFolders(rest, below)
		return matched && isBelow, err
	}
	matched, err := path.Match(hideSlashes(glob), hideSlashes(name))
	if err != nil {
		return false, hint.Errorf(`close the bracket, or write \[ for a literal one`, "%q: %w", glob, err)
	}
	return matched, nil
}

// MatchMembers reports whether a glob asks for members of the named matrix, whatever they are, and
// returns its part for their values. It serves a matrix whose members are unknown.
func MatchMembers(glob, matrix string) (values string, matched bool) {
	for i := range len(glob) {
		if glob[i] != ':' {
			continue
		}
		if matched, _ = MatchName(glob[:i], matrix); matched {
			return glob[i+1:], true
		}
	}
	return "", false
}

// matchInFolders drops one folder after another from name. A slash after a colon is in a value of a matrix.
func matchInFolders(glob, name string) (bool, error) {
	for {
		matched, err := MatchName(glob, name)
		end := strings.IndexAny(name, "/:")
		if matched || end < 0 || name[end] == ':' {
			return matched, err
		}
		name = name[end+1:]
	}
}

func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
