package jobfile

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// The ports that the services of a Procfile are given.
const firstPort, portStep, lastPort = 5000, 100, 65535

// Procfile reads lines of NAME: COMMAND, with a service for each. They get
// the pairs of dotenv, which the defaults beat. Their PORT counts up from the one
// that they would have had. As on Heroku, one named release runs once, before the others.
func Procfile(name string, r io.Reader, d Defaults, dotenv []string) ([]job.Job, error) {
	d.FileEnv = overlay(dotenv, d.FileEnv)
	port, err := basePort(d)
	if err != nil {
		return nil, err
	}
	var jobs []job.Job
	lines := newLineReader(name, r)
	for ; lines.next(); port += portStep {
		j := d.job()
		before, after, found := strings.Cut(lines.text, ":")
		j.Name, j.Cmd, j.Line, j.Service = strings.TrimSpace(before), strings.TrimSpace(after), lines.Number, true
		switch {
		case !found || !isProcessName(j.Name):
			lines.fail("write NAME: COMMAND on one line, with a name of letters, digits, - and _; "+
				"a comment begins with #", "this line of a Procfile names no process")
		case j.Cmd == "" || j.Cmd[0] == '#':
			lines.fail("put it on the same line; for a jobfile, add --format yaml",
				"process %.60q has no command", j.Name)
		case slices.ContainsFunc(jobs, func(earlier job.Job) bool { return earlier.Name == j.Name }):
			lines.fail("rename or remove one", "two processes are named %.60q", j.Name)
		case port > lastPort:
			lines.fail("set a lower PORT, or split the file",
				"the PORT of %.60q would be %d, past the limit of %d", j.Name, port, lastPort)
		}
		j.Env = overlay(j.Env, []string{"PORT=" + strconv.Itoa(port)})
		jobs = append(jobs, j)
	}
	if lines.err != nil {
		return nil, lines.err
	}
	if len(jobs) == 0 {
		return nil, problemIn(name, "", problem{message: "the Procfile has no processes", hint: "write NAME: COMMAND"})
	}
	if at := slices.IndexFunc(jobs, func(j job.Job) bool { return j.Name == "release" }); at >= 0 {
		for i := range jobs {
			jobs[i].Needs = []string{"release"}
		}
		jobs[at].Needs, jobs[at].Service = nil, false
	}
	return jobs, nil
}

func isProcessName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool { return !isWordCharacter(r) && r != '.' })
}

func basePort(d Defaults) (int, error) {
	text := os.Getenv("PORT")
	for _, pair := range slices.Concat(d.FileEnv, d.Env) {
		if value, found := strings.CutPrefix(pair, "PORT="); found {
			text = value
		}
	}
	port, err := strconv.Atoi(cmp.Or(strings.TrimSpace(text), strconv.Itoa(firstPort)))
	if err != nil || port < 1 || port > lastPort {
		return 0, hint.Errorf("correct it in .env or the environment, or add -e PORT=5000",
			"PORT must be a number from 1 to %d", lastPort)
	}
	return port, nil
}
