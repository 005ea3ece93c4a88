package schedule

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestLocalZone(t *testing.T) {
	dir := t.TempDir()
	zoneFile := filepath.Join(dir, "zoneinfo", "Asia", "Tokyo")
	if err := errors.Join(
		os.MkdirAll(filepath.Dir(zoneFile), 0o755),
		os.WriteFile(zoneFile, nil, 0o644),
		os.Symlink(zoneFile, filepath.Join(dir, "link")),
		os.WriteFile(filepath.Join(dir, "copy"), nil, 0o644),
		os.WriteFile(filepath.Join(dir, "timezone"), []byte("Europe/Oslo\n"), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	for setting, want := range map[string]string{
		"": "UTC", "Europe/Berlin": "Europe/Berlin", ":Europe/Berlin": "Europe/Berlin", "Nowhere": "UTC",
		zoneFile: "Asia/Tokyo", ":" + dir + "/link": "Asia/Tokyo", dir + "/copy": "Europe/Oslo",
		dir + "/missing": "UTC",
	} {
		t.Setenv("TZ", setting)
		if got := LocalZone(); got != want {
			t.Errorf("TZ=%s: got %q, want %q", setting, got, want)
		}
	}
}

// The test binary runs again where the zone directories are hidden, which takes a user namespace.
func TestZonesWithoutZoneFiles(t *testing.T) {
	const hide = `for dir in /usr/share/zoneinfo /usr/share/lib/zoneinfo /usr/lib/locale/TZ /etc/zoneinfo; do
		[ ! -d $dir ] || mount -t tmpfs none $dir || exit; done; exec "$@"`
	hidden := func(argv ...string) *exec.Cmd {
		cmd := exec.Command("unshare", append([]string{"-rm", "sh", "-c", hide, "sh"}, argv...)...)
		cmd.Env = append(os.Environ(), "ZONEINFO=", "GOROOT="+t.TempDir())
		return cmd
	}
	if out, err := hidden("true").CombinedOutput(); err != nil {
		t.Skipf("cannot hide the zone files on this %s machine: %v: %s", runtime.GOOS, err, out)
	}
	if out, err := hidden(os.Args[0], "-test.run=^TestTicks$", "-test.v").CombinedOutput(); err != nil ||
		!strings.Contains(string(out), "PASS: TestTicks") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestZoneDataIsLinkedIn(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !slices.Contains(strings.Fields(string(out)), "time/tzdata") {
		t.Errorf("time/tzdata is not a dependency: %v", err)
	}
}
