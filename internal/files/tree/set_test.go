package tree

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tree(t *testing.T, files ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, file := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o777))
		must(t, os.WriteFile(filepath.Join(root, file), nil, 0o666))
	}
	return root
}

func list(t *testing.T, set Set) (paths, unmatched []string) {
	t.Helper()
	files, unmatched, err := set.Files()
	must(t, err)
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths, unmatched
}

func TestPatterns(t *testing.T) {
	all := []string{
		".env", "a.c", "lib/x.c", "src/.hidden.c", "src/b.c", "src/b.h", "src/deep/c.c", "src/deep/c_test.c",
	}
	root := tree(t, append(all, ".git/x.c", "src/.taskq/y.c")...)
	for patterns, want := range map[string]string{
		"**":                        strings.Join(all, " "),
		".":                         strings.Join(all, " "),
		"*.c ./a.c $HOME":           "a.c",
		"src/*.{c,h}":               "src/.hidden.c src/b.c src/b.h",
		"*/*/*_test.c":              "src/deep/c_test.c",
		"{lib,src/deep}/?.c":        "lib/x.c src/deep/c.c",
		"src/d*":                    "src/deep/c.c src/deep/c_test.c",
		"src/ !src/deep !**/.*":     "src/b.c src/b.h",
		"!**/*_test.c src/deep/**":  "src/deep/c.c",
		"**/*.c !src/**":            "a.c lib/x.c",
		"src/deep/c.c lib !**/deep": "lib/x.c",
	} {
		set := New(root, strings.Fields(patterns))
		got, unmatched := list(t, set)
		if strings.Join(got, " ") != want || unmatched != nil {
			t.Errorf("%s gives %q with %q unmatched, want %s", patterns, got, unmatched, want)
		}
		for _, file := range all {
			if set.Contains(file) != slices.Contains(got, file) {
				t.Errorf("%s: Contains and Files disagree on %s", patterns, file)
			}
		}
	}
	got, unmatched := list(t, New(root+"/lib", []string{"../*.c", root + "/src/*.h", "*.rs", "x.c/*", "../.git/x.c"}))
	if !slices.Equal(got, []string{"../.git/x.c", "../a.c", root + "/src/b.h"}) ||
		!slices.Equal(unmatched, []string{"*.rs", "x.c/*"}) {
		t.Errorf("from another directory: %q with %q unmatched", got, unmatched)
	}
}

func TestPatternsThatReachOutside(t *testing.T) {
	root := tree(t, "app/a.c", "app/src/b.c", "lib/.hidden.c", "lib/x.c")
	for patterns, want := range map[string]string{
		"../**/x.c !**/.*":           "../lib/x.c",
		"../lib !**/.*":              "../lib/x.c",
		"{src,../lib}/[bx].c":        "../lib/x.c src/b.c",
		"{.,s{rc,ub}}/*.c":           "a.c src/b.c",
		"{a.c," + root + "/lib/x.c}": root + "/lib/x.c a.c",
		"** ../lib !{src,../lib}":    "a.c",
		`a{.,\,,[,}]}c`:              "a.c",
	} {
		got, unmatched := list(t, New(root+"/app", strings.Fields(patterns)))
		if strings.Join(got, " ") != want || unmatched != nil {
			t.Errorf("%s gives %q with %q unmatched, want %s", patterns, got, unmatched, want)
		}
	}
	// An input that passed for one of the job's outputs would never be compared.
	for _, outside := range []string{"../lib/x.c", root + "/lib/x.c", ".git/x.c"} {
		if New(root+"/app", []string{"**/*.c"}).Contains(outside) {
			t.Errorf("**/*.c contains %s", outside)
		}
	}
}

func TestAnEscapedNameMatchesOnlyItself(t *testing.T) {
	names := []string{"a", "*", "[a]", "{a,b}", "!a", "$a", `\a`, "?/x", "caf\xe9"}
	root := tree(t, names...)
	for _, name := range names {
		got, _ := list(t, New(root, []string{Escape(name)}))
		if !slices.Equal(got, []string{name}) || Unescape(Escape(name)) != name {
			t.Errorf("%q matches %q", name, got)
		}
	}
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	root := tree(t, "src/a", "lib/b")
	for link, target := range map[string]string{"src/lib": "../lib", "lib/self": ".", "src/nowhere": "gone"} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	must(t, syscall.Mkfifo(root+"/src/pipe", 0o666))
	got, _ := list(t, New(root, []string{"src/**"}))
	if strings.Join(got, " ") != "src/a src/lib/b src/lib/self src/nowhere" {
		t.Errorf("got %q", got)
	}
}

func TestBracesCannotStandForEndlessPaths(t *testing.T) {
	for pattern, refused := range map[string]bool{
		"{.,../lib}/" + strings.Repeat("{a,b}", 6):   false,
		"{.,../lib}/" + strings.Repeat("{a,b}", 60):  true,
		"!{.,../lib}/" + strings.Repeat("{,}", 60):   true,
		"{.,../lib}/" + strings.Repeat("{a}", 1<<20): true,
	} {
		if err := Check(pattern); (err != nil) != refused {
			t.Errorf("%.40s…, of %d bytes: %v", pattern, len(pattern), err)
		}
	}
}

func TestIndexedExclusionsMatchAsEachWouldAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pathOf := func(parts ...string) *rapid.Generator[string] {
			return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 4), func(parts []string) string {
				return path.Join(parts...)
			})
		}
		globs := pathOf("a", "b.c", "*", "**", "*.c", "a*", "?.c", "{a,b.c}", "[ab]", `b\.c`, "..", "/")
		file := pathOf("a", "ab", "b.c", "..", "/").Draw(t, "file")
		var indexed exclusions
		want := false
		for _, text := range rapid.SliceOfN(globs, 1, 6).Draw(t, "patterns") {
			p := parse(text)
			indexed.add(p)
			want = want || p.covers(file) || p.matchesAnywhere(file)
		}
		if indexed.match(file) != want {
			t.Errorf("want %v", want)
		}
	})
}
