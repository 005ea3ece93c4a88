package main

import (
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/taskq/taskq/internal/dev"
)

const noStores = `package console

import (
	"context"
	"errors"
)

func openServer(context.Context, string, string) (store, string, string, error) {
	return nil, "", "", errors.ErrUnsupported
}

func openFile(context.Context, string, string) (store, error) {
	return nil, errors.ErrUnsupported
}`

// linkCost builds both binaries itself, so that they differ in nothing else.
func linkCost(b *bench) error {
	with, without := b.path("with"), b.path("without")
	if err := errors.Join(dev.Compile(with, runtime.GOOS, runtime.GOARCH, ""), b.buildWithoutStores(without)); err != nil {
		return err
	}
	job := []string{"run", "-q", "-c", "/bin/true"}
	all, err := b.compare(b.size(100*b.rounds),
		command{argv: append([]string{with}, job...)}, command{argv: append([]string{without}, job...)})
	if err != nil {
		return err
	}
	b.figure("without go-redis and bbolt, ms", all[1].wallMS(), target{})
	b.figure("added by them, ms", all[0].beyond(all[1]), atMost(1.5))
	return nil
}

func (b *bench) buildWithoutStores(path string) error {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/taskq/taskq/internal/queue/console").Output()
	if err != nil {
		return err
	}
	stores := filepath.Join(strings.TrimSpace(string(dir)), "stores.go")
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {stores: b.path("stores.go")}})
	if err != nil {
		return err
	}
	b.write("stores.go", noStores, 0, nil)
	b.write("overlay.json", string(overlay), 0, nil)
	flags := os.Getenv("GOFLAGS")
	defer os.Setenv("GOFLAGS", flags)
	os.Setenv("GOFLAGS", flags+" '-overlay="+b.path("overlay.json")+"'")
	if err := dev.Compile(path, runtime.GOOS, runtime.GOARCH, ""); err != nil {
		return err
	}
	info, err := buildinfo.ReadFile(path)
	if err == nil && (strings.Contains(info.String(), "go-redis") || strings.Contains(info.String(), "bbolt")) {
		return errors.New("something other than console/stores.go links the stores' libraries in")
	}
	return err
}
