// Release builds taskq's archives, Linux packages and their checksums.
//
//	go run ./internal/dev/release [-version 1.2.3] [-out dist] [linux/amd64...]
package main

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/dev"
)

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"}

// release is what the packages of all platforms share.
type release struct {
	version string
	owner   owner
	// date is the commit's, so that building it again gives the same bytes.
	date time.Time
	// shared is every file but the binary.
	shared []file
}

func main() {
	version := flag.String("version", "", "such as 1.2.3 (default: the commit's tag, else its date and hash)")
	out := flag.String("out", "dist", "the `directory` to write to")
	var of owner
	flag.StringVar(&of.Maintainer, "maintainer", "", "the packages' maintainer, as `'NAME <EMAIL>'`")
	flag.StringVar(&of.License, "license", "", "the project's licence, as an SPDX `identifier`")
	flag.StringVar(&of.Homepage, "homepage", "", "the project's `URL`")
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = platforms
	}
	if err := build(*out, *version, of, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func build(out, version string, of owner, chosen []string) error {
	for _, platform := range chosen {
		if !slices.Contains(platforms, platform) {
			return fmt.Errorf("%q is not one of %s", platform, strings.Join(platforms, ", "))
		}
	}
	version = strings.TrimPrefix(version, "v")
	if !regexp.MustCompile(`^([0-9][0-9A-Za-z.+-]*)?$`).MatchString(version) {
		return fmt.Errorf("%q is not a version such as 1.2.3 or 1.2.3-rc.1", version)
	}
	if _, err := os.Stat("go.mod"); err != nil {
		return fmt.Errorf("run this from the top of the checkout: %w", err)
	}
	work, err := os.MkdirTemp("", "taskq-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)

	r, err := prepare(filepath.Join(work, "host"), version)
	if err != nil {
		return err
	}
	r.owner = of
	// All are built before any is written: new files in the checkout would make
	// the go command stamp the later binaries as modified.
	packages := map[string][]byte{}
	for _, platform := range chosen {
		goos, goarch, _ := strings.Cut(platform, "/")
		if err := r.pack(packages, filepath.Join(work, "taskq"), goos, goarch); err != nil {
			return err
		}
	}
	return writeWithChecksums(out, packages)
}

// prepare builds a taskq for this machine, to ask it for its manual and completions.
func prepare(binary, version string) (release, error) {
	if err := dev.Compile(binary, runtime.GOOS, runtime.GOARCH, version); err != nil {
		return release{}, err
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return release{}, err
	}
	stamped, known := strings.CutPrefix(info.Main.Version, "v")
	if !known {
		stamped = "0.0.0-devel"
	}
	r := release{version: cmp.Or(version, stamped), date: time.Now()}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			r.date, err = time.Parse(time.RFC3339, setting.Value)
			if err != nil {
				return r, err
			}
		}
	}
	r.shared, err = sharedFiles(binary)
	return r, err
}

// pack adds one platform's packages, by file name.
func (r release) pack(packages map[string][]byte, binary, goos, goarch string) error {
	if err := dev.Compile(binary, goos, goarch, r.version); err != nil {
		return err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	legal, err := licenses(binary)
	if err != nil {
		return err
	}
	files := slices.Concat([]file{{"bin/taskq", program, 0o755}}, r.shared, legal)
	if goos == "linux" {
		unit, err := os.ReadFile("docs/" + unitName)
		if err != nil {
			return err
		}
		files = append(files, file{"lib/systemd/system/" + unitName, unit, 0o644})
	}
	name := fmt.Sprintf("taskq_%s_%s_%s", r.version, goos, goarch)
	packages[name+".tar.gz"], err = r.tarball(under(name, files))
	if err != nil || goos != "linux" {
		return err
	}
	for _, format := range []string{"deb", "rpm", "apk"} {
		packed, err := r.linuxPackage(format, goarch, files)
		if err != nil {
			return err
		}
		packages[fmt.Sprintf("taskq_%s_%s.%s", r.version, goarch, format)] = packed
	}
	return nil
}

func writeWithChecksums(dir string, packages map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		if err := os.WriteFile(filepath.Join(dir, name), packages[name], 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packages[name]), name)
		fmt.Println(filepath.Join(dir, name))
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
