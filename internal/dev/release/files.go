package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// file is something to install. Its path is relative to a prefix such as /usr.
type file struct {
	path string
	data []byte
	mode fs.FileMode
}

const (
	manualPath = "share/man/man1/taskq.1"
	zshPath    = "share/zsh/site-functions/_taskq"
	unitName   = "taskq-worker.service"
)

func sharedFiles(binary string) ([]file, error) {
	var files []file
	for _, generated := range []struct {
		path string
		args []string
	}{
		{manualPath, []string{"manual"}},
		{"share/bash-completion/completions/taskq", []string{"completion", "bash"}},
		{zshPath, []string{"completion", "zsh"}},
		{"share/fish/vendor_completions.d/taskq.fish", []string{"completion", "fish"}},
	} {
		cmd := exec.Command(binary, generated.args...)
		cmd.Stderr = os.Stderr
		data, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("making %s: %w", generated.path, err)
		}
		files = append(files, file{generated.path, data, 0o644})
	}

	docs, err := filepath.Glob("docs/*.*")
	if err != nil {
		return nil, err
	}
	for _, path := range append(docs, "README.md") {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file{"share/doc/taskq/" + path, data, 0o644})
	}
	return files, nil
}

func under(dir string, files []file) []file {
	files = slices.Clone(files)
	for i := range files {
		files[i].path = dir + "/" + files[i].path
	}
	return files
}

// tarball packs just these entries. An archive lists no directories, so that
// unpacking it into a prefix leaves the modes of that prefix's own alone.
func (r release) tarball(files []file) ([]byte, error) {
	var packed bytes.Buffer
	out := tar.NewWriter(&packed)
	for _, f := range files {
		header := tar.Header{
			Name: f.path, Size: int64(len(f.data)), Mode: int64(f.mode),
			ModTime: r.date, Uname: "root", Gname: "root", Format: tar.FormatGNU,
		}
		if err := out.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := out.Write(f.data); err != nil {
			return nil, err
		}
	}
	if err := out.Close(); err != nil {
		return nil, err
	}
	return compress(packed.Bytes(), gzip.DefaultCompression), nil
}

// compressDoc uses the level that Debian asks for in manuals and changelogs.
func compressDoc(data []byte) []byte { return compress(data, gzip.BestCompression) }

func compress(data []byte, level int) []byte {
	var packed bytes.Buffer
	out, _ := gzip.NewWriterLevel(&packed, level) // The callers pass valid levels.
	_, _ = out.Write(data)                        // A Buffer cannot fail.
	out.Close()
	return packed.Bytes()
}
