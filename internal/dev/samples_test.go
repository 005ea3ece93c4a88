package dev_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"testing"
)

// samples has the SHA-256 of each file that a release has stored. The tests of old data
// open these files, so a line is added for each new format and is never edited or removed.
var samples = map[string]string{
	"queue/format-1.db":         "8f8cf678dfa64cf5e73127a750ca3348e23ada7a007a20bba3ab7165681ac99b",
	"queue/format-1.redis.json": "5ed4d74b36fa14f8a0eb92db8a261801255ca9e098645fe5eec601fa50094e6d",
	"queue/format-2.db":         "7000bbae6ea11bc3b7e971b2189bba43433d7b349d0283f61db88e768a8fa3fa",
	"queue/format-2.redis.json": "3f2a9d9fc77af3ee79e620dbb52da11cdde9cfc81288222a34e5aa5bc57b9517",
	"queue/format-3.db":         "3975b727ee583faee484da16a03b4ce324d5f4a0bfa715b15c89fe0a1bba7887",
	"queue/format-3.redis.json": "335666381c533c187beb8ae54e5b845e7ce2d5b4cffae82cf0329166ca837c94",
	"runlog/format1.log":        "97c0504a7b219b4565d440e718a8ed74d299969796dbc7f55093bdfbc741bdde",
	"runlog/jobs.yaml":          "edb5f4830e6797e2f009ef64884a0db9b09a5f48014423a75e00e45d3fa9ea91",
}

func TestSamplesOfStoredDataNeverChange(t *testing.T) {
	testdata := os.DirFS("../../testdata")
	for name, want := range samples {
		data, err := fs.ReadFile(testdata, name)
		if err != nil {
			t.Error(err)
		} else if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != want {
			t.Errorf("testdata/%s has changed: restore it, and put new data in a new file", name)
		}
	}
	for _, dir := range []string{"queue", "runlog"} {
		err := fs.WalkDir(testdata, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && samples[name] == "" {
				t.Errorf("testdata/%s is not listed: add its digest to samples", name)
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
