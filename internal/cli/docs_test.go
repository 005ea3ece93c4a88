package cli_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/dev/testbin"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")
	fileName  = regexp.MustCompile(`^# (\S+\.(?:yaml|csv))\n`)
	localLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

// TestDocs follows each page as a reader would, in an empty directory. A block
// that begins "# NAME.yaml" is saved under that name. In a console block, each
// command after "$ " must succeed and print the lines under it to stdout.
func TestDocs(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages found:", err)
	}
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			dir := t.TempDir()
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				followBlock(t, dir, block[1], block[2])
			}
			for _, link := range localLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(string(text), ""), -1) {
				followLink(t, page, link[1], link[2])
			}
		})
	}
}

func followLink(t *testing.T, page, target, anchor string) {
	if target != "" {
		page = filepath.Join(filepath.Dir(page), target)
	}
	text, err := os.ReadFile(page)
	if err != nil {
		t.Errorf("broken link: %v", err)
	}
	hasAnchor := func(found []string) bool {
		return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(text), -1), hasAnchor) {
		t.Errorf("broken link: %s has no heading #%s", page, anchor)
	}
}

func followBlock(t *testing.T, dir, language, text string) {
	if name := fileName.FindStringSubmatch(text); name != nil {
		if err := os.WriteFile(filepath.Join(dir, name[1]), []byte(text[len(name[0]):]), 0o644); err != nil {
			t.Fatal(err)
		}
		if language == "yaml" {
			runExample(t, dir, "taskq check "+name[1], "")
		}
	}
	if language != "console" {
		return
	}
	for _, step := range strings.Split("\n"+strings.TrimSuffix(text, "\n"), "\n$ ")[1:] {
		command, want, _ := strings.Cut(strings.ReplaceAll(step, "\\\n", "")+"\n", "\n")
		runExample(t, dir, command, want)
	}
}

func runExample(t *testing.T, dir, command, want string) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &stdout, &stderr, time.Minute
	cmd.Env = []string{
		"PATH=" + filepath.Dir(testbin.Path(t)) + ":" + os.Getenv("PATH"),
		"HOME=" + dir, "TASKQ_QUEUE=" + filepath.Join(t.TempDir(), "..", "queue.db"), testbin.FailOnRace(t),
	}
	if err := cmd.Run(); err != nil || stdout.String() != want {
		t.Errorf("$ %s\nended with %v, and printed:\n%s\nwant:\n%s\nstderr:\n%s", command, err, &stdout, want, &stderr)
	}
}
