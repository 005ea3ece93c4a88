package jobfile_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/jobfile"
)

func readCrontab(t *testing.T, text string) ([]job.Job, []string) {
	t.Helper()
	jobs, notes, err := jobfile.Crontab("crontab", strings.NewReader(text), jobfile.Defaults{})
	if err != nil {
		t.Fatal(err)
	}
	return jobs, notes
}

func TestACrontabsVariablesApplyToTheLinesBelowThem(t *testing.T) {
	jobs, notes := readCrontab(t, "\ufeff# m h dom mon dow\r\n@midnight first\r\n"+`
MAILTO=""
 GREETING = " a b "
SHELL=/bin/bash
CRON_TZ=Asia/Tokyo
HOME=/srv
*/5	1-3  * jan mon-fri   cd app && A=b ./bin/report.sh --to=x # nightly
GREETING=c
@annually last`)
	if len(jobs) != 3 || notes != nil {
		t.Fatalf("got %+v and %q", jobs, notes)
	}
	if first := jobs[0]; first.Cron != "@midnight" || first.Cmd != "first" || first.Env != nil ||
		first.TZ+first.Shell+first.Dir != "" {
		t.Errorf("got %+v", first)
	}
	j := jobs[1]
	got := []string{j.Name, j.Cron, j.Cmd, j.Shell, j.TZ, j.Dir}
	// A name that changed with a new release would leave the old job running beside the new.
	want := []string{"report-d795ee0f", "*/5 1-3 * jan mon-fri", "cd app && A=b ./bin/report.sh --to=x # nightly",
		"/bin/bash", "Asia/Tokyo", "/srv"}
	if !slices.Equal(got, want) || !slices.Contains(j.Env, "GREETING= a b ") ||
		!slices.Contains(jobs[2].Env, "GREETING=c") {
		t.Errorf("got %q with %q, and then %q", got, j.Env, jobs[2].Env)
	}
}

func TestAPercentSignInACrontabBeginsTheInput(t *testing.T) {
	for command, want := range map[string]string{
		`printf '\%s' a\%b`:                "a%b",
		`cat%one%two`:                      "one\ntwo\n",
		`cat # all%it's 5\%%%$HOME \n%`:    "it's 5%\n\n$HOME \\n\n",
		`false; read a; echo "$a!"%yes%no`: "yes!\n",
		`echo a\\%b`:                       "a\\\n",
		`cat%`:                             "",
	} {
		jobs, notes := readCrontab(t, "@daily "+command)
		got, err := exec.CommandContext(t.Context(), "sh", "-c", jobs[0].Cmd).Output()
		if string(got) != want || err != nil || notes != nil || strings.Contains(jobs[0].Cmd, "\n") {
			t.Errorf("%s became %s, which printed %q: %v, %q", command, jobs[0].Cmd, got, err, notes)
		}
	}
}

func TestACrontabsShellStaysTextInACommandWithInput(t *testing.T) {
	jobs, _ := readCrontab(t, "SHELL=/opt/a&b/sh\n@daily cat%x")
	if want := "| '/opt/a&b/sh' -c cat"; !strings.HasSuffix(jobs[0].Cmd, want) {
		t.Errorf("got %s, want it to end in %s", jobs[0].Cmd, want)
	}
}

func TestACrontabsNamesStayWhenItsLinesMove(t *testing.T) {
	parts := []string{"DB=a\n@daily dump\n", "DB=b\n@daily dump\n@daily dump\n",
		"DB=c\n@hourly dump\n0 1 * * * dump -v\n"}
	names := func() (names []string) {
		jobs, _ := readCrontab(t, strings.Join(parts, ""))
		for _, j := range jobs {
			names = append(names, j.Name+" "+j.Env[0]+" "+j.Cron)
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}
	before := names()
	slices.Reverse(parts)
	if after := names(); len(before) != 5 || !slices.Equal(before, after) {
		t.Errorf("before: %q; after: %q", before, after)
	}
}

func TestACrontabSaysWhatIsNotCarriedOver(t *testing.T) {
	jobs, notes := readCrontab(t, "MAILTO=ops\nRANDOM_DELAY=5\nPATH=$PATH:/opt\n"+
		"@daily x\n")
	wants := []string{"crontab:1: MAILTO", "crontab:2: RANDOM_DELAY", "crontab:3: as in cron, the value of PATH"}
	if len(jobs) != 1 || !slices.EqualFunc(notes, wants, strings.HasPrefix) {
		t.Errorf("got %d jobs and %q", len(jobs), notes)
	}
}

func TestABadCrontabIsRefusedAtItsLine(t *testing.T) {
	for line, says := range map[string]string{
		"61 * * * * x": "bad cron", "* * * * x y": "bad cron", "@often x": "bad cron", "* * * * *": "no command",
		"@daily %input":     "no command",
		"CRON_TZ=Mars/Base": "Mars/Base", "17 * * * * root run-parts x": "system crontab", "export A=b": "neither",
		"make test": "neither", "-": "neither", "@reboot start": "no @reboot",
		"@daily tar cf $(date +%F) .": "first %", "30~5 * * * * x": "bad cron",
		"0 0 12 * * ? x": "than five", "0 0 1 * * MON-FRI x": "than five", "0 1 * * * 2027 x": "than five",
		"@daily deploy /bin/sh x": `user "deploy"`, "@daily deploy cd /srv": `user "deploy"`,
	} {
		_, _, err := jobfile.Crontab("crontab", strings.NewReader("A=b\n"+line), jobfile.Defaults{})
		if err == nil || !strings.HasPrefix(err.Error(), "crontab:2: ") || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestACrontabInAnotherFormatIsRefusedWithAHint(t *testing.T) {
	asLines := func(text string) (last error) {
		for _, err := range jobfile.Lines("input", strings.NewReader(text), jobfile.Defaults{}) {
			last = err
		}
		return last
	}
	for _, text := range []string{"*/5 * * * * poll\n", "# jobs\nMAILTO=ops\n30 2 * * mon echo a: b\n", "@daily x\n",
		"@reboot x\n"} {
		_, asYAML := jobfile.Read("input", strings.NewReader(text), jobfile.Defaults{})
		for _, err := range []error{asYAML, asLines(text)} {
			if err == nil || !strings.Contains(err.Error(), "--format crontab") {
				t.Errorf("%q: got %v", text, err)
			}
		}
	}
	if err := asLines("7z a -t7z -mx 9 x.7z x\n2>/dev/null ls a b c d e\n"); err != nil {
		t.Error(err)
	}
}

func TestCroniesFormsAreRead(t *testing.T) {
	const text = "-5 * * * * -n env ls\n0~30 ~ * * mon~FRI 7z a x\n@daily notinstalled --all"
	jobs, _ := readCrontab(t, text)
	again, _ := readCrontab(t, "# moved\n"+text)
	if got := jobs[0].Cron + "|" + jobs[0].Cmd; got != "5 * * * *|env ls" {
		t.Errorf("got %s", got)
	}
	inRange := regexp.MustCompile(`^([12]?\d|30) (1?\d|2[0-3]) \* \* [1-5]$`)
	if rule := jobs[1].Cron; !inRange.MatchString(rule) || rule != again[1].Cron {
		t.Errorf("got %s, and then %s", rule, again[1].Cron)
	}
}
