package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// releaseVersion is set by the linker in a release.
var releaseVersion string

// version names the build, such as "1.2.3 (commit 0a1b2c3d4e5f, go1.26.0, linux/amd64)".
func version() string {
	var stamped, commit, modified string
	if info, ok := debug.ReadBuildInfo(); ok {
		if number, known := strings.CutPrefix(info.Main.Version, "v"); known {
			stamped = number
		}
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				commit = fmt.Sprintf("commit %.12s, ", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				modified = "modified, "
			}
		}
	}
	return fmt.Sprintf("%s (%s%s%s, %s/%s)", cmp.Or(releaseVersion, stamped, "devel"),
		commit, modified, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
