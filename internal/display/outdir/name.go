package outdir

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"github.com/taskq/taskq/internal/job"
)

// mark begins each part that is added to a job's name. No name keeps one of its
// own, so the parts cannot make it equal to another's.
const mark = "~"

// longestStem leaves room for those parts in a file name's 255 bytes.
const longestStem = 120

const hashBytes = 5

// stemOf returns the start of a job's file names: its name or item if that is
// safe as it stands, else a safe form of it and a hash.
func stemOf(j *job.Job) string {
	title := cmp.Or(j.Name, j.Label, j.Cmd)
	safe := strings.TrimLeft(strings.Map(safeRune, title), "_.-")
	if safe == title && title != "" && len(title) <= longestStem {
		return title
	}
	const longestSafe = 60
	safe = strings.ToValidUTF8(safe[:min(len(safe), longestSafe)], "")
	sum := sha256.Sum256([]byte(title))
	return fmt.Sprintf("%s%s%x", cmp.Or(safe, "job"), mark, sum[:hashBytes])
}

// safeRune keeps what neither a shell, a path nor a CI system's upload objects to.
func safeRune(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+,=@", r) {
		return r
	}
	return '_'
}

// Pattern returns a glob for the path that shows no changed or shortened part of
// the job's title. A CI system would not recognise a secret there.
func Pattern(path string) string {
	start := strings.LastIndexByte(path, '/') + 1
	if at := strings.Index(path[start:], mark); at >= 0 && hasHash(path[start+at+len(mark):]) {
		return path[:start] + "*" + path[start+at:]
	}
	return path
}

func hasHash(parts string) bool {
	return len(parts)-len(strings.TrimLeft(parts, "0123456789abcdef")) == 2*hashBytes
}
