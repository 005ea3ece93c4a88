// Package compile builds the taskq binary that is shipped, so that it is also
// the one that is measured. It knows nothing of packages or benchmarks.
package compile

import (
	"fmt"
	"os"
	"os/exec"
)

const module = "github.com/taskq/taskq"

// Binary writes a static taskq for a system and an architecture to path. With
// an empty version, it is named by what the go command knows of the checkout.
func Binary(path, goos, goarch, version string) error {
	// Asked for outright, since GOFLAGS may turn it off; but a source archive has no commit.
	hasCommit := exec.Command("git", "rev-parse", "HEAD").Run() == nil
	return build("", path, goos, goarch, version, hasCommit)
}

func build(source, path, goos, goarch, version string, hasCommit bool) error {
	cmd := exec.Command("go", "build", "-trimpath", fmt.Sprint("-buildvcs=", hasCommit),
		"-tags", "urfave_cli_no_docs", // leaves out a Markdown renderer and its start-up work
		"-ldflags", "-s -w -X "+module+"/internal/cli.releaseVersion="+version,
		"-o", path, module)
	cmd.Dir = source
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building taskq for %s/%s: %w\n%s", goos, goarch, err, out)
	}
	return nil
}
