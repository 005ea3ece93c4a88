package jobfile

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
)

// refusal is an input, the start of its one error after the file name, and a part of the hint.
type refusal struct{ text, message, hint string }

func (r refusal) check(t *testing.T, err error) {
	t.Helper()
	got := fmt.Sprint(err)
	first, _, _ := strings.Cut(got, "\n")
	_, first, _ = strings.Cut(first, ":")
	_, hint, _ := strings.Cut(got, "\nhint: ")
	if !strings.HasPrefix(first, r.message) || !strings.Contains(hint, r.hint) || hint == "" ||
		strings.Contains(hint, "\n") {
		t.Errorf("%.200q gave:\n%.1000s\nwant %s\nhint: %s", r.text, got, r.message, r.hint)
	}
}

func checkRefusals(t *testing.T, refusals []refusal) {
	t.Helper()
	for _, r := range refusals {
		_, err := read(r.text)
		r.check(t, err)
	}
}

func TestYAMLSwallowsNoPartOfACommand(t *testing.T) {
	const unreadable = "YAML cannot read this value without quotes"
	refusals := []refusal{
		{"- echo step: one", "1:3: YAML reads this command as a mapping", "quote"},
		{"- echo done:", "1:3: YAML reads this command as a mapping", "quote"},
		{"- { echo a; }", "1:3: YAML reads this command as a mapping", "quote"},
		{"- [ -f x ]", "1:3: YAML reads this command as a list", "quote"},
		{"- cmd:\n    - a\n    - b", "2:5: YAML reads this command as a list", "after |"},
		{"- cmd: ! grep x f", `1:8: YAML reads "!" as a tag`, "quote"},
		{"- {name: é😀, cmd: ! grep x f}", `1:19: YAML reads "!" as a tag`, "quote"},
		{"- cmd: !grep x f", `1:8: YAML reads "!grep" as a tag`, "quote"},
		{"- &a ! grep x\n- *a", `1:3: YAML reads "!" as a tag`, "quote"},
		{"- {cmd: a, cleanup: ! b}", `1:21: YAML reads "!" as a tag`, "quote"},
		{"- cmd: &x echo", `1:8: YAML reads "&x" as an anchor`, "quote"},
		{"- cmd: [ -f x ] && y", "1:8: " + unreadable, "cmd: '[ -f x ] && y'"},
		{"jobs:\n  - a\n  - cmd: \"$X\" a", "3:10: " + unreadable, `cmd: '"$X" a'`},
		{"- a\n- 'my prog' a", "2:3: " + unreadable, "- '''my prog'' a'"},
		{"- cmd: echo a: b", "1:8: " + unreadable, "cmd: 'echo a: b'"},
		{"- cmd: > out", "1:8: " + unreadable, "cmd: '> out'"},
		{"- cmd: *.sh", "1:8: " + unreadable, "cmd: '*.sh'"},
		{"- cmd: `which x` a", "1:8: " + unreadable, "quote"},
		{"- |\n  \"$X\" a\n- @echo a", "3:3: " + unreadable, "quote"},
		{`- echo "a # b"`, `1:3: YAML drops "# b\"" as a comment`, "quote"},
		{"- git commit -m 'fix\n    it #12'", `1:3: YAML drops "#12'" as a comment`, "quote"},
		{`- echo a\ #b`, `1:3: YAML drops "#b"`, "quote"},
		{"- echo ${x:- #y}", `1:3: YAML drops "#y}"`, "quote"},
		{`- "$X"#a`, "1:3: YAML drops the #", "quote"},
		{"- cmd: #!/bin/sh", "1:3: cmd is empty", "comment"},
		{"- cmd: ~", "1:3: cmd is empty", "write a command"},
		{"- a\n-\n- b", "2:2: the command is empty", "write a command"},
		{`- "printf '\0'"`, "1:3: the command holds a NUL", "single quotes"},
		{"- echo a\n  - echo b", "2:3: this list item is indented into", "line the dash up"},
		{"- cmd: a\n    delay:2s", "2:5: this key is indented into", "line it up"},
		{"- |\n  a\n  - b", "3: this list item or key is indented into", "indent it less"},
		{"- cmd: |\n    a\n    delay: 2s", "3: this list item or key is indented into", "indent it less"},
		{"- a \\\n  --b", "2:3: YAML joins this line", "after |"},
		{"- 'a \\\n  --b'", "2:3: YAML joins this line", "after |"},
		{"- >\n  a \\\n  --b", "3:3: YAML joins this line", "after |"},
		{"- >\n  a # note\n  b", "3:3: YAML joins this line to the comment", "after |"},
		{"- cmd:\n    echo a\n    echo b", "3:5: YAML joins this line", "after |"},
		{"- cmd:echo a", "1:3: YAML reads this key as a command", "cmd: echo a"},
		{"jobs: [cut -f 1,2 x]", "1:8: inside […] YAML ends this command", "quote"},
		{"- {cmd: echo a, b}", `1:17: unknown key "b"`, "comma"},
	}
	checkRefusals(t, refusals)
	// The checks look at the source, so they must find their place in any form of it.
	for _, r := range refusals {
		for _, text := range []string{"\uFEFF" + r.text, strings.ReplaceAll(r.text+"\n", "\n", "\r\n"),
			inUTF16(r.text, binary.LittleEndian)} {
			checkRefusals(t, []refusal{{text, r.message, r.hint}})
		}
	}
}

func TestBadKeysAndValues(t *testing.T) {
	checkRefusals(t, []refusal{
		{"- cmnd: a", `1:3: unknown key "cmnd"`, `"cmd"`},
		{"- {cmd: a, depends-on: b}", `1:12: unknown key "depends-on"`, `"needs"`},
		{"- {cmd: a, colour: b}", `1:12: unknown key "colour"`, "a job takes cmd, name"},
		{"- {cmd:a}", `1:4: unknown key "cmd:a"`, "cmd: a"},
		{"job: [a]", `1:1: unknown key "job"`, `"jobs"`},
		{"timeout: 1\njobs: [a]", `1:1: unknown key "timeout"`, "under defaults"},
		{"cmd: a", `1:1: unknown key "cmd"`, "belongs in a job"},
		{"defaults: {delay: 1}", "1:12: delay cannot have a default", "anchor"},
		{"defaults: 5", "1:11: defaults must be a mapping", "indent"},
		{"jobs:\n  -a", "2:3: jobs must be a list or a mapping", "a dash and a space"},
		{"jobs:\n  cmd: a", `2:3: this would be a job named "cmd"`, `"- "`},
		{"jobs:\n  run:\n    cmd: a\n  delay: 2s", `4:3: this would be a job named "delay"`, "indent it"},
		{"jobs:\n  a: x\n  if: test -e x", `3:3: this would be a job named "if"`, "indent it"},
		{"jobs:\n  a: x\n  outputs: out", `3:3: this would be a job named "outputs"`, "indent it"},
		{"jobs:\n  a: x\n  service: true", `3:3: this would be a job named "service"`, "indent it"},
		{"- {cmd: a, env_file: {path: b}}", "1:22: this names no env file", "optional"},
		{"jobs:\n  a: {name: b, cmd: c}", `2:13: job "a" has a second name`, "the key is the name"},
		{"- cmd: a\n  RUN: b", `2:3: duplicate key "RUN"`, `line 1 has "cmd"`},
		{"jobs:\n  a: x\n  a: y", `3:3: duplicate key "a"`, "line 2"},
		{`[{"cmd": "a", "cmd": "b"}]`, `1:15: duplicate key "cmd"`, "line 1"},
		{"- a\n---\n- b", "2:1: a jobfile is one YAML document", "one list"},
		{"- name: a", "1:3: this job has no command", "add cmd"},
		{"- {cmd: a, name: [b]}", "1:18: name must be a single value", "quotes"},
		{"- cmd: a\n  delay:", "2:3: delay has no value", "remove it"},
		{"- {cmd: a, delay: soon}", `1:19: delay: "soon" is not a duration`, "500ms"},
		{"- {cmd: a, retries: 1.5}", "1:21: retries must be a whole number", "digits"},
		{"concurrency: -1", "1:14: concurrency must be a whole number", "digits"},
		{"- {cmd: a, service: maybe}", "1:21: service must be true or false", "true"},
		{"- cmd: a\n  env:\n    C: #fff", `3:5: YAML reads "#fff" as a comment`, "quotes"},
		{"- {cmd: a, env: {A=1}}", `1:18: "A=1" cannot be the name`, "NAME: value"},
		{"- {cmd: a, env: [A]}", `1:18: "A" does not set a variable`, "NAME: value"},
		{"- {cmd: a, env: [A=1, A=2]}", "1:23: env sets A twice", "remove"},
		{"- {cmd: a, env: A=1 B=2}", "1:17: env must be a mapping or a list", "NAME: value"},
		{"- {cmd: a, matrix: [x]}", "1:12: matrix must be a mapping", "linux"},
		{"- {cmd: a, matrix: {x: []}}", "1:21: x has no values", "linux"},
		{"- {cmd: a, matrix: {x: [1, 1]}}", `1:28: x has the value "1" twice`, "remove"},
		{"- {cmd: a, matrix: {go-version: [1]}}", "1:21: a shell cannot read a variable", "letters"},
		{"- cmd: a\n  matrix:\n    x: a, b", "3:8: x has one value", "[ ]"},
		{"- {cmd: a, ready: b}", "1:12: ready is only for a service", "service: true"},
		{"- {cmd: a, times: 2}", "1:12: times is only for", "every"},
		{"- {cmd: a, tz: UTC}", "1:12: tz is only for", "cron"},
		{"- {cmd: a, every: 0}", "1:19: every cannot be zero", "100ms"},
		{"- {cmd: a, every: 99ms}", "1:19: every 99ms is too short", "100ms"},
		{"- {cmd: a, every: 1, service: true}", "1:22: a service cannot repeat", "remove"},
		{"- {cmd: a, every: 1, cron: '@daily'}", "1:12: cron and every exclude", "keep one"},
		{"- {cmd: a, delay: 1, at: 14:30}", "1:12: at and delay exclude", "keep one"},
		{"- {cmd: a, at: noon}", `1:16: "noon" is not a time`, "14:30"},
		{"- {cmd: a, cron: 1 2 3}", "1:18: bad cron", "minute"},
		{"- cmd: a\n  cron: */5 * * * *", "2:9: YAML cannot read", "cron: '*/5 * * * *'"},
		{"- {cmd: a, at: 14:30, tz: Mars}", "1:27: unknown time zone", "IANA"},
		{"- &a {cmd: x, <<: *a}", "1:15: this mapping is merged into itself", "another"},
		{"- {cmd: x, <<: y}", "1:12: only mappings can be merged", "*name"},
		{"- cmd: x\n  <<: *base", `2:7: no anchor is named "base"`, "&base"},
		{"jobs: &a [*a]", "1:7: YAML reads this command as a list", "quote"},
		{"jobs:\n\t- a", "2:1: YAML does not allow a tab", "spaces"},
		{"- cmd: a\n  delay:\u00a02\n- b", "2: YAML does not take the no-break space", "ordinary space"},
		{"defaults:\n  timeout:\u00a02", "2:3: defaults must be a mapping", "no-break space"},
		{"- cmd:\u00a0a", "1:3: YAML reads this key as a command", "no-break space"},
		{"jobs:\n  a:\u00a0b", "2:3: jobs must be a list or a mapping", "no-break space"},
		{"```yaml\njobs: [a]\n```", "1: this is a Markdown fence", "remove"},
		{"// mine\n{\"jobs\": []}", "1: // does not start a comment", "#"},
		{"- cmd: a\n   delay: 2", "2: bad YAML near here", "line up"},
		{"- a\n- echo caf\xe9", "2:11: this is not text that YAML can read", "UTF-8"},
		{"[\n{\"cmd\": \"a\"}\n{\"cmd\": \"b\"}]", "3:1: bad JSON", "comma"},
	})
}

func TestBadNeeds(t *testing.T) {
	checkRefusals(t, []refusal{
		{"- {name: a, cmd: x}\n- {name: a, cmd: y}", `2:10: the name "a" is taken by the job on line 1`, "of its own"},
		{"jobs:\n  a:1: x\n  a: {cmd: x, matrix: {n: [1]}}", `3:3: the name "a:1" is taken`, "of its own"},
		{"jobs:\n  build: x\n  a: {cmd: x, needs: biuld}", `3:22: no job is named "biuld"`, `"build"`},
		{"- cmd: x\n  needs: a, b", `2:10: no job is named "a, b"`, "as a list"},
		{"jobs:\n  a: {cmd: x, needs: a}", "2:22: needs form a cycle: a -> a", "remove"},
		{"jobs:\n  z: {cmd: x, needs: a}\n  a: {cmd: x, needs: b}\n  b: {cmd: x, needs: c}\n  c: {cmd: x, needs: a}",
			"5:22: needs form a cycle: a -> b -> c -> a", "remove"},
		{"jobs:\n  a: {cmd: x, every: 1}\n  b: {cmd: x, needs: a}", `3:22: "a" repeats`, "never ends"},
		{"jobs:\n  a: x\n  b: {cmd: x, needs: a, every: 1}", "3:15: a job that repeats cannot have needs", "wait"},
	})
}

func TestEachCycleIsNamedAtItsLastNeed(t *testing.T) {
	_, err := read(`jobs:
  a: {cmd: x, needs: b}
  b: {cmd: x, needs: [c:1, a]}
  c: {cmd: x, needs: d, matrix: {n: [1]}}
  d: {cmd: x, needs: [e, $m], matrix: {m: [e, c]}}
  e: x`)
	equal(t, captures(`yaml:(.*)`, fmt.Sprint(err)), []string{
		"3:28: needs form a cycle: a -> b -> a",
		"5:26: needs form a cycle: c -> d -> c",
	})
}

func TestOtherFormatsAsJobfile(t *testing.T) {
	checkRefusals(t, []refusal{
		{"# mine\necho a\necho b\n", "2: this is a list of commands", "taskq run < jobs.yaml"},
		{"echo step: one\n", "1: this is a list of commands", "taskq run < jobs.yaml"},
		{"make\necho a: b\n", "1: this is a list of commands", "taskq run < jobs.yaml"},
		{"[ -f x ] && y\n", "1: this is a list of commands", "taskq run < jobs.yaml"},
		{`{"cmd": "a"}` + "\n" + `{"cmd": "b"}`, "1: this is JSON Lines", "--format jsonl < jobs.yaml"},
	})
}

func TestAllErrorsAtOnceInFileOrder(t *testing.T) {
	_, err := read("jobs:\n  - {cmd: a, needs: nobody}\n  - &twice\n    cmd: b\n    dealy: 2s\n  - *twice\n" +
		"concurrency: \"\\e[2J\"\n")
	equal(t, fmt.Sprint(err), `jobs.yaml:2:21: no job is named "nobody"
  2 |   - {cmd: a, needs: nobody}
hint: needs takes the name of another job
jobs.yaml:5:5: unknown key "dealy"
  5 |     dealy: 2s
hint: did you mean "delay"?
jobs.yaml:7:14: concurrency must be a whole number, 0 or more, not "\x1b[2J"
  7 | concurrency: "\e[2J"
hint: use digits only, from 0 to 2147483647`)
}

func TestManyErrorsOnOneLongLineStayShort(t *testing.T) {
	_, err := read("[" + strings.Repeat(`{"cmd":"é","dealy":1},`, 1000) + `"a"]`)
	text := fmt.Sprint(err)
	equal(t, strings.Count(text, `"dealy":1`) >= mostProblems && len(text) < 300*mostProblems, true)
	equal(t, text[strings.LastIndex(text, "\n")+1:], "jobs.yaml: and 900 more")
}
