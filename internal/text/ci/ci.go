// Package ci speaks the log languages of GitHub Actions and GitLab CI: folds,
// annotations, workflow commands, secrets and the step summary. It knows
// nothing of jobs, output modes or terminals.
package ci

import (
	"os"
)

// System is a CI system that reads the log.
type System string

// The systems. Auto stands for whichever Detect finds.
const (
	Auto   System = "auto"
	GitHub System = "github"
	GitLab System = "gitlab"
	None   System = "none"
)

// Detect returns the system that the environment names.
func Detect() System {
	switch {
	case os.Getenv("GITHUB_ACTIONS") == "true":
		return GitHub
	case os.Getenv("GITLAB_CI") == "true":
		return GitLab
	}
	return None
}

// Running reports whether this process runs in CI of any make. Most systems
// set CI; Jenkins and Azure Pipelines have variables of their own.
func Running() bool {
	general := os.Getenv("CI")
	return general != "" && general != "false" && general != "0" ||
		Detect() != None || os.Getenv("JENKINS_URL") != "" || os.Getenv("TF_BUILD") != ""
}
