package ci

import (
	"slices"
	"strings"
)

// retryVariables differ when a CI system tries the same job again, or a user logs in anew.
var retryVariables = strings.Fields(`
	GITHUB_RUN_ATTEMPT GITHUB_RUN_ID GITHUB_RUN_NUMBER GITHUB_TRIGGERING_ACTOR GITHUB_ACTION
	GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STATE GITHUB_STEP_SUMMARY RUNNER_NAME RUNNER_TEMP
	CI_PROJECT_DIR CI_BUILDS_DIR BUILD_ID BUILD_NUMBER BUILD_TAG BUILD_URL EXECUTOR_NUMBER NODE_NAME WORKSPACE
	BUILDKITE_JOB_ID BUILDKITE_RETRY_COUNT CIRCLE_BUILD_NUM CIRCLE_BUILD_URL SYSTEM_JOBATTEMPT SYSTEM_JOBID
	HOSTNAME SSH_AUTH_SOCK`)

// retryPrefixes begin the names of more of them.
var retryPrefixes = []string{
	"CI_JOB_ID", "CI_JOB_URL", "CI_JOB_STARTED_", "CI_PIPELINE_I", "CI_PIPELINE_URL", "CI_RUNNER_", "CI_CONCURRENT_",
	"BUILDKITE_AGENT_", "CIRCLE_WORKFLOW_",
}

// ChangesWithRetry reports whether a variable only tells one try of a job from the next.
func ChangesWithRetry(name string) bool {
	return slices.Contains(retryVariables, name) ||
		slices.ContainsFunc(retryPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
