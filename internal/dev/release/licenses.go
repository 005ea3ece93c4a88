package main

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// licenses returns a file for Go and for each module that is linked into the binary.
func licenses(binary string) ([]file, error) {
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	list := []string{"list", "-m", "-f", "{{.Path}} {{.Dir}}"}
	for _, module := range info.Deps {
		list = append(list, module.Path)
	}
	modules, err := exec.Command("go", list...).Output()
	if err != nil {
		return nil, fmt.Errorf("finding the modules' sources: %w", err)
	}
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Go's sources: %w", err)
	}
	var files []file
	for line := range strings.Lines("go " + string(goroot) + string(modules)) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, err := legalTexts(dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", module, err)
		}
		path := "share/doc/taskq/licenses/" + strings.ReplaceAll(module, "/", "_") + ".txt"
		files = append(files, file{path, text, 0o644})
	}
	return files, nil
}

// legalTexts joins the licence and the notices of a module, which must have one.
func legalTexts(dir string) (texts []byte, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	legal := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-.](md|txt|mit|apache))?$`)
	for _, entry := range entries {
		if !legal.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		texts = fmt.Appendf(texts, "%s\n", text)
	}
	if texts == nil {
		return nil, fmt.Errorf("there is no licence in %s", dir)
	}
	return texts, nil
}
