package display

import (
	"fmt"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/internal/text/screen"
	"github.com/taskq/taskq/internal/text/shell"
)

// Plan describes a job that is not run: its command, under a comment that
// gives its name, or else its matrix variables, its rules and any reason to run it.
func Plan(j *job.Job, reason string) string {
	var rules []string
	rule := func(applies bool, key, value string) {
		if applies {
			rules = append(rules, strings.TrimSpace(key+" "+value))
		}
	}
	rule(len(j.MatrixVariables()) > 0, assignments(j.MatrixVariables()), "")
	rule(j.Service, "service", "")
	rule(j.Ready != "", "ready when", j.Ready)
	rule(len(j.Needs) > 0, "needs", strings.Join(j.Needs, ", "))
	rule(len(j.After) > 0, "after", strings.Join(j.After, ", "))
	rule(j.Priority != 0, "priority", fmt.Sprint(j.Priority))
	rule(j.Slots > 1, "slots", fmt.Sprint(j.Slots))
	for _, use := range j.Uses {
		rule(true, "uses", fmt.Sprint(use.Units, " of ", use.Resource))
	}
	rule(j.If != "", "if", j.If)
	rule(j.Delay > 0, "delay", phrase.Duration(j.Delay))
	rule(j.At != "", "at", j.At)
	rule(j.Every > 0, "every", phrase.Duration(j.Every))
	rule(j.Cron != "", "cron", j.Cron)
	rule(j.TZ != "", "tz", j.TZ)
	rule(j.Times > 0, "times", fmt.Sprint(j.Times))
	rule(j.Timeout > 0, "timeout", phrase.Duration(j.Timeout))
	rule(j.Retries > 0 && j.Retries != job.Forever, "retries", fmt.Sprint(j.Retries))
	rule(j.Retries == job.Forever, "retries", "forever")
	rule(j.AllowFailure, "may fail", "")
	rule(j.Dir != "", "dir", j.Dir)
	rule(j.Shell != "", "shell", j.Shell)
	for _, setting := range j.Settings() {
		rule(true, setting.Key, shell.Join(setting.Values))
	}
	if j.Stdin != nil {
		rule(true, "reads", j.Stdin.String())
	}
	rule(j.Cleanup != "", "cleanup", j.Cleanup)
	rule(reason != "", reason, "")

	comment := strings.Join(rules, "; ")
	if j.Name != "" {
		comment = strings.TrimSuffix(j.Name+": "+comment, ": ")
	}
	if comment != "" {
		comment = "# " + screen.Escape(comment) + "\n"
	}
	if j.OnlyGathers() {
		return comment
	}
	return comment + strings.TrimRight(j.Cmd, "\n") + "\n"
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
func PlanUpToDate(j *job.Job) string { return "# " + screen.Escape(j.Title()) + ": up to date\n" }

// PlanWarning is the line of Warn, for a run that does not take place.
func PlanWarning(text string) string { return warningLine(false, text) }
