package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// nFPM is run as a tool, so that its many libraries stay out of go.mod.
const nFPM = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

const description = `run shell jobs concurrently
taskq runs commands from a jobfile or a pipe with a bound on how many run at
once, with delays, dependencies, retries and schedules, on one machine or on
workers that share a Redis queue.`

// owner is what only the project's owner can say of it. All of it is optional.
type owner struct {
	Maintainer string `yaml:"maintainer,omitempty"`
	License    string `yaml:"license,omitempty"`
	Homepage   string `yaml:"homepage,omitempty"`
}

// manifest is nFPM's configuration file.
type manifest struct {
	Owner         owner     `yaml:",inline"`
	Name          string    `yaml:"name"`
	Arch          string    `yaml:"arch"`
	Version       string    `yaml:"version"`
	VersionSchema string    `yaml:"version_schema"`
	Section       string    `yaml:"section"`
	Priority      string    `yaml:"priority"`
	Description   string    `yaml:"description"`
	Date          time.Time `yaml:"mtime"`
	Depends       []string  `yaml:"depends,omitempty"`
	Contents      []content `yaml:"contents"`
	RPM           struct {
		BuildHost string `yaml:"buildhost"`
	} `yaml:"rpm"`
}

type content struct {
	Source      string `yaml:"src,omitempty"`
	Destination string `yaml:"dst"`
	Type        string `yaml:"type,omitempty"`
	Info        struct {
		Mode fs.FileMode `yaml:"mode"`
	} `yaml:"file_info"`
}

// linuxPackage has nFPM pack the files as a "deb", an "rpm" or an "apk".
func (r release) linuxPackage(format, arch string, files []file) ([]byte, error) {
	work, err := os.MkdirTemp("", "taskq-package-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(work)
	m := manifest{
		Owner: r.owner, Name: "taskq", Arch: arch, Version: packageVersion(format, r.version), VersionSchema: "none",
		Section: "utils", Priority: "optional", Description: description, Date: r.date,
	}
	m.RPM.BuildHost = "localhost" // The real name would differ from build to build.
	files = r.layout(format, files)
	if format == "rpm" {
		// A Debian or Alpine system always has a shell, but a root that rpm fills need not.
		m.Depends = []string{"/bin/sh"}
		// rpm removes only the directories that a package lists.
		for _, dir := range []string{"", "/docs", "/licenses"} {
			c := content{Destination: "/usr/share/doc/taskq" + dir, Type: "dir"}
			c.Info.Mode = 0o755
			m.Contents = append(m.Contents, c)
		}
	}
	for i, f := range files {
		c := content{Source: filepath.Join(work, strconv.Itoa(i)), Destination: f.path}
		c.Info.Mode = f.mode
		m.Contents = append(m.Contents, c)
		if err := os.WriteFile(c.Source, f.data, 0o600); err != nil {
			return nil, err
		}
	}
	config, err := yaml.Marshal(m)
	if err != nil {
		return nil, err
	}
	configPath, packed := filepath.Join(work, "nfpm.yaml"), filepath.Join(work, "package")
	if err := os.WriteFile(configPath, config, 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command("go", "run", nFPM, "package", "--config", configPath, "--packager", format, "--target", packed)
	cmd.Env = append(os.Environ(), fmt.Sprint("SOURCE_DATE_EPOCH=", r.date.Unix()))
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("making the %s for %s: %w\n%s", format, arch, err, out)
	}
	return os.ReadFile(packed)
}

// packageVersion makes a pre-release sort before its release, by each format's rules.
func packageVersion(format, version string) string {
	if format != "apk" {
		return strings.ReplaceAll(version, "-", "~")
	}
	// Alpine allows only a few words there, and one number.
	version, _, _ = strings.Cut(version, "+")
	numbers, pre, isPre := strings.Cut(version, "-")
	if !isPre {
		return numbers + "-r0"
	}
	parts := regexp.MustCompile(`^(alpha|beta|rc)?(?:0\.|\D*)(\d*)`).FindStringSubmatch(pre)
	return numbers + "_" + cmp.Or(parts[1], "pre") + parts[2] + "-r0"
}

// layout moves the files of an archive to where a distribution wants them.
func (r release) layout(format string, files []file) []file {
	files = slices.Clone(files)
	for i, f := range files {
		switch {
		case f.path == manualPath:
			files[i].path, files[i].data = f.path+".gz", compressDoc(f.data)
		case f.path == zshPath && format == "deb":
			files[i].path = "share/zsh/vendor-completions/_taskq"
		}
	}
	if format == "deb" {
		files = append(files, r.debianFiles()...)
	}
	return under("/usr", files)
}
