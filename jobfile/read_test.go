package jobfile

import (
	"encoding/binary"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/phrase"
)

func read(text string) (*File, error) { return Read("jobs.yaml", strings.NewReader(text), Defaults{}) }

// jobsOf returns a file's jobs without their line numbers.
func jobsOf(t *testing.T, text string) []job.Job {
	t.Helper()
	file, err := read(text)
	if err != nil {
		t.Fatalf("%v\nin:\n%.500s", err, text)
	}
	for i := range file.Jobs {
		file.Jobs[i].Line = 0
	}
	return file.Jobs
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func names(jobs []job.Job) string {
	var titles []string
	for _, j := range jobs {
		titles = append(titles, j.Title())
	}
	return strings.Join(titles, " ")
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

const everyKey = `
concurrency: 0
jobs:
  - name: db
    cmd: serve
    service: true
    ready: ping
    cleanup: rm sock
    timeout: 1m
  - cmd: true
    needs: db
    delay: 1.5
    retries: 010
    backoff: 0
    allow_failure: yes
    env: {A: 1.10, B: no, C: , D: x, E: null}
    dir: sub dir
    shell: bash -o pipefail
    matrix: {go: 1.20}
  - {cmd: tick, at: 14:30, every: 1d, tz: UTC, times: 3, rerun: false, pool: gpu, keep: 1d}
  - {cmd: tock, desc: Daily, if: test -e x, env_file: .env, cron: "@daily", priority: -5, slots: 2, uses: lock,
	inputs: [], outputs: out}
resources: {lock: 1}
`

func TestEveryKey(t *testing.T) {
	file, err := read(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, file.Concurrency, new(0))
	equal(t, file.Jobs, []job.Job{
		{Name: "db", Cmd: "serve", Service: true, Ready: "ping", Cleanup: "rm sock", Timeout: time.Minute,
			Backoff: time.Second, Line: 4},
		{
			Label: "true:1.20", Cmd: "true", Needs: []string{"db"}, Delay: 1500 * time.Millisecond, Retries: 10,
			AllowFailure: true,
			Env:          []string{"A=1.10", "B=no", "C=", "D=x", "E=null", "go=1.20"}, Dir: "sub dir",
			Shell: "bash -o pipefail", Line: 10,
		},
		{Cmd: "tick", At: "14:30", Every: 24 * time.Hour, TZ: "UTC", Times: 3, NoRerun: true, Pool: "gpu",
			Keep: 24 * time.Hour, Backoff: time.Second, Line: 20},
		{Cmd: "tock", Desc: "Daily", If: "test -e x", UnreadEnvFiles: []job.EnvFile{{Path: ".env", InDir: true}},
			Cron: "@daily", Priority: -5, Slots: 2, Uses: []job.Use{{Resource: "lock", Units: 1}}, Inputs: []string{},
			Outputs: []string{"out"}, Backoff: time.Second, Line: 21},
	})
}

func TestSpellingsOfOneFile(t *testing.T) {
	const clean = "jobs:\n  - name: z\n    cmd: echo é/😀 # note\n" +
		"  - name: a\n    cmd: make\n    allow_failure: true\n    delay: 2s\n    env: {K: v}\n"
	want := jobsOf(t, clean)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":             "\uFEFF" + clean,
		"UTF-16LE":        inUTF16(clean, binary.LittleEndian),
		"UTF-16BE":        inUTF16(clean, binary.BigEndian),
		"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n\n"),
		"no last newline": strings.TrimSpace(clean),
		"document marks":  "# about\n---\n" + clean + "---\n# nothing\n",
		"bare list":       strings.TrimPrefix(clean, "jobs:\n"),
		"flow": "{ concurrency: 1, 'jobs': {z: echo é/😀, " +
			"a: {cmd: make, allow_failure: on, delay: 2, env: {K: v}}}}",
		"key spellings": strings.NewReplacer("jobs", "JOBS", "cmd: e", "Command: e", "cmd: m", "run: m", "allow_",
			"Allow-", "2s", "2 Seconds").Replace(clean),
		"list of env":  strings.Replace(clean, "{K: v}", "[K=v]", 1),
		"standard tag": strings.Replace(clean, "make", "!!str make", 1),
		"mapping":      "jobs:\n  z: echo é/😀\n  a: {cmd: make, allow_failure: on, delay: 2, env: {K: v}}\n",
		"JSON": "{\"jobs\":\t[{\"name\":\"z\",\"cmd\":\"echo \\u00e9\\/\\ud83d\\ude00\",\"dir\":null},\n" +
			`{"name":"a","cmd":"make","allow_failure":true,"delay":0.2e1,"retries":0.0,"env":{"K":"v"}}]}`,
		"anchors and merges": `
x-make: &make make
x-slow: &slow {delay: 2s, name: lost}
X_lax: &lax {<<: *slow, allow_failure: true, cmd: lost}
jobs:
  <<: {z: echo é/😀}
  a: {<<: [{name: a, env: {<<: {K: lost}, K: v}}, *lax, *slow], cmd: *make}
`,
	} {
		t.Run(name, func(t *testing.T) { equal(t, jobsOf(t, text), want) })
	}
}

func TestCommandsArriveAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		"- 010":                                   "010",
		"- cmd: 1.10":                             "1.10",
		"- n=5; echo $n":                          "n=5; echo $n",
		`- echo a#b "c" ${#x} # it's`:             `echo a#b "c" ${#x}`,
		`- cmd: '! grep "a # b" f' # why`:         `! grep "a # b" f`,
		"- curl http://host:80/a,b":               "curl http://host:80/a,b",
		"- cmd: a long\n    command":              "a long command",
		"- cmd:\n    run\n    --rm &&\n    other": "run --rm && other",
		"- >\n  tar -cf\n  - dir":                 "tar -cf - dir",
		"- |\n  a \\\n  - b # c\n":                "a \\\n- b # c\n",
		"- |\n  cat <<E\n  - name: x\n  E\n":      "cat <<E\n- name: x\nE\n",
		"- |\n  echo '\n  name: x'\n":             "echo '\nname: x'\n",
		"- &again echo a\n- *again":               "echo a",
	} {
		equal(t, jobsOf(t, text)[0].Cmd, want)
	}
}

func TestAFileMustSayThatItHasNoJobs(t *testing.T) {
	for _, text := range []string{"[]", "jobs: []", "jobs: {}", `{"jobs": null}`} {
		equal(t, len(jobsOf(t, text)), 0)
	}
	for _, text := range []string{"", "# none\n", "---\n", "{}", "jobs:\n#  a: b", "concurrency: 2\ndefaults:\n"} {
		checkRefusals(t, []refusal{{text, " the jobfile has no jobs", "jobs: []"}})
	}
}

func TestAJobMayHaveTheNameOfAKey(t *testing.T) {
	const text = "jobs: {run: a, cleanup: b, shell: bash, service: ./serve, pool: {cmd: c}}"
	equal(t, names(jobsOf(t, text)), "run cleanup shell service pool")
}

func TestAJobBeatsFlagsButForEnvAndFlagsBeatDefaults(t *testing.T) {
	const text = `
jobs:
  - a
  - {cmd: b, timeout: 0, retries: 0, shell: zsh, dir: own, env: {B: job, C: job}, matrix: {C: matrix}}
defaults: {timeout: 1s, retries: 1, backoff: 3s, shell: sh, dir: file, env: {A: file, B: file, F: file}}
`
	flags := Defaults{Timeout: new(2 * time.Second), Retries: new(2), Shell: "bash", Env: []string{"A=flag", "B=flag"}}
	file, err := Read("jobs.yaml", strings.NewReader(text), flags)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, file.Jobs, []job.Job{
		{Cmd: "a", Timeout: 2 * time.Second, Retries: 2, Backoff: 3 * time.Second, Shell: "bash", Dir: "file",
			Env: []string{"F=file", "A=flag", "B=flag"}, Line: 3},
		{Cmd: "b", Label: "b:matrix", Backoff: 3 * time.Second, Shell: "zsh", Dir: "own",
			Env: []string{"F=file", "A=flag", "B=flag", "C=matrix"}, Line: 4},
	})
}

const pipeline = `
jobs:
  ship: {cmd: x, needs: [test, "test:linux,1", build]}
  test: {cmd: x, needs: build, matrix: {os: [linux, mac], n: [1, 2]}}
  one: {cmd: x, needs: "test:mac,2"}
  build: x
  docs/a: x
`

func TestMatrix(t *testing.T) {
	jobs := jobsOf(t, pipeline)
	equal(t, names(jobs), "ship test:linux,1 test:linux,2 test:mac,1 test:mac,2 one build docs/a")
	equal(t, jobs[0].Needs, []string{"test:linux,1", "test:linux,2", "test:mac,1", "test:mac,2", "build"})
	equal(t, jobs[3].Env, []string{"os=mac", "n=1"})
	equal(t, jobs[3].Needs, []string{"build"})
	equal(t, jobs[5].Needs, []string{"test:mac,2"})
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "010": 10 * time.Second, ".5": time.Second / 2, "500ms": time.Second / 2, "2m30s": 150 * time.Second,
		"1.5d": 36 * time.Hour, " 2 s ": 2 * time.Second, "5 Minutes": 5 * time.Minute, "1 hr 1 min": 61 * time.Minute,
		"1w": 7 * 24 * time.Hour, "3µs": 3 * time.Microsecond, "2\u00a0secs": 2 * time.Second,
	} {
		if got, err := phrase.ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "s", ".", "-1s", "1m30", "1 000", "1,5s", "1:30", "1.2.3s", "1e3", "2 months",
		"inf", "107000d", "106751d 1d", "99999999999999999999"} {
		if got, err := phrase.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
