package outdir

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/taskq/taskq/internal/job"
)

func TestNamesAreSafeAndUnique(t *testing.T) {
	long := strings.Repeat("é", 5000)
	titles := []string{
		"", ".", "..", "../a", "/a", "a", "a", "a~2", "_a", "-a", ".a", "a/b", "a_b", "a b",
		"a\nb", "a\x00b", "a\xffb", "a\xfeb",
		"a~attempt1", "$(a)", "*", long + "1", long + "2", "x" + long,
	}
	dir, err := Open(t.TempDir(), func(err error) { t.Error(err) })
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	for _, title := range titles {
		j := &job.Job{Label: title}
		dir.Enrol(j)
		dir.Begin(j, 1)
	}
	paths, _ := filepath.Glob(filepath.Join(dir.root.Name(), "*.out"))
	if len(paths) != len(titles) {
		t.Errorf("%d jobs made %q", len(titles), paths)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		if !utf8.ValidString(name) || strings.ContainsAny(name, " \n$(*") || strings.ContainsAny(name[:1], ".-~") {
			t.Errorf("%q is not safe", name)
		}
	}
}

func TestPatternHidesOnlyWhatWasChanged(t *testing.T) {
	for path, want := range map[string]string{
		"o~1/test.out":                        "o~1/test.out",
		"o/test~attempt1.out":                 "o/test~attempt1.out",
		"o/login_s3c~0123456789~attempt1.out": "o/*~0123456789~attempt1.out",
	} {
		if got := Pattern(path); got != want {
			t.Errorf("%s became %s, want %s", path, got, want)
		}
	}
}
