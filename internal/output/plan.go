package output

import (
	"fmt"
	"strings"

	"github.com/taskq/taskq/internal/phrase"
	"github.com/taskq/taskq/internal/shell"
	"github.com/taskq/taskq/jobfile"
)

// Plan describes a job that is not run: its command, under a comment that
// gives its name, or else its matrix variables, its rules and any reason to run it.
func Plan(job *jobfile.Job, reason string) string {
	var rules []string
	rule := func(applies bool, key, value string) {
		if applies {
			rules = append(rules, strings.TrimSpace(key+" "+value))
		}
	}
	rule(len(job.MatrixVariables()) > 0, assignments(job.MatrixVariables()), "")
	rule(job.Service, "service", "")
	rule(job.Ready != "", "ready when", job.Ready)
	rule(len(job.Needs) > 0, "needs", strings.Join(job.Needs, ", "))
	rule(job.Priority != 0, "priority", fmt.Sprint(job.Priority))
	rule(job.Slots > 1, "slots", fmt.Sprint(job.Slots))
	for _, use := range job.Uses {
		rule(true, "uses", fmt.Sprint(use.Units, " of ", use.Resource))
	}
	rule(job.If != "", "if", job.If)
	rule(job.Delay > 0, "delay", phrase.Duration(job.Delay))
	rule(job.At != "", "at", job.At)
	rule(job.Every > 0, "every", phrase.Duration(job.Every))
	rule(job.Cron != "", "cron", job.Cron)
	rule(job.TZ != "", "tz", job.TZ)
	rule(job.Times > 0, "times", fmt.Sprint(job.Times))
	rule(job.Timeout > 0, "timeout", phrase.Duration(job.Timeout))
	rule(job.Retries > 0 && job.Retries != jobfile.Forever, "retries", fmt.Sprint(job.Retries))
	rule(job.Retries == jobfile.Forever, "retries", "forever")
	rule(job.AllowFailure, "may fail", "")
	rule(job.Dir != "", "dir", job.Dir)
	rule(job.Shell != "", "shell", job.Shell)
	for _, setting := range job.Settings() {
		rule(true, setting.Key, shell.Join(setting.Values))
	}
	if job.Stdin != nil {
		rule(true, "reads", job.Stdin.String())
	}
	rule(job.Cleanup != "", "cleanup", job.Cleanup)
	rule(reason != "", reason, "")

	comment := strings.Join(rules, "; ")
	if job.Name != "" {
		comment = strings.TrimSuffix(job.Name+": "+comment, ": ")
	}
	if comment != "" {
		comment = "# " + inert(comment) + "\n"
	}
	if job.OnlyGathers() {
		return comment
	}
	return comment + strings.TrimRight(job.Cmd, "\n") + "\n"
}

func assignments(pairs []string) string {
	words := make([]string, len(pairs))
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		words[i] = name + "=" + shell.Quote(value)
	}
	return strings.Join(words, " ")
}

// PlanUpToDate is Plan for a job that would be skipped.
func PlanUpToDate(job *jobfile.Job) string { return "# " + inert(job.Title()) + ": up to date\n" }

// PlanWarning is the line of Warn, for a run that does not take place.
func PlanWarning(text string) string { return "taskq: warning: " + inert(text) + "\n" }
