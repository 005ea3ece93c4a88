package cache

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
)

func TestAnEntryCanWriteOnlyTheDeclaredOutputs(t *testing.T) {
	blob := cas.Blob{Digest: sha256.Sum256([]byte("x")), Size: 1}
	file := func(name string) cas.Manifest {
		f := tree.File{Path: name, Mode: 0o600, Stamp: tree.Stamp{Size: 1}}
		return cas.Manifest{Files: []tree.Entry{{File: f, Digest: blob.Digest}}}
	}
	for name, m := range map[string]cas.Manifest{
		"declared": file("out/a"), "beside": file("src/a"), "above": file("../a"), "unclean": file("out/../src/a"),
		"git": file("out/.GIT/config"), "behind a link": file("out/link/a"), "directory": {Dirs: []string{"src/a"}},
		"link that leaves": {Links: map[string]string{"out/a": "../../a"}},
	} {
		dir, warned := t.TempDir(), false
		c := New(cas.New(t.TempDir(), 1<<20), nil, func(string, error) { warned = true })
		open := func(cas.Blob) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("x")), nil }
		if err := errors.Join(os.Mkdir(dir+"/out", 0o700), os.Mkdir(dir+"/src", 0o700),
			os.Symlink("../src", dir+"/out/link"),
			c.put(t.Context(), tree.Digest{1}, &entry{Tree: m}, open)); err != nil {
			t.Fatal(err)
		}
		o := &Outputs{Set: tree.New(dir, []string{"out"}), Hasher: new(tree.Hasher), Ledger: Ledger{state.In(dir), "x"}}
		o.Ledger.write()
		_, hit := c.Restore(t.Context(), Key{Digest: tree.Digest{1}}, o, func(Printed) bool { return true })
		strays, _ := filepath.Glob(dir + "/src/*")
		if hit != (name == "declared") || warned == hit || len(strays) > 0 {
			t.Errorf("%s: hit is %v, warned is %v, and src holds %q", name, hit, warned, strays)
		}
	}
}
