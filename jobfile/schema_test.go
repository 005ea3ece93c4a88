package jobfile

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"
)

func manual(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/jobfile.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// captures returns the first group of each match.
func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// sorted returns the distinct keys in their standard spelling.
func sorted(keys []string) []string {
	var names []string
	for _, key := range keys {
		names = append(names, keyName(key))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestTheCommittedSchemaIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("schema.json")
	if err != nil || !bytes.Equal(committed, Schema()) {
		t.Errorf("schema.json is out of date (%v): run go generate ./jobfile", err)
	}
}

func TestTheManualHasTheKeysOfTheTable(t *testing.T) {
	section := func(title string) string { return captures(`(?s)\n## `+title+`\n(.*?)\n## `, manual(t))[0] }
	const firstCell = "(?m)^\\| `(\\w+)` \\|"
	equal(t, sorted(captures(firstCell, section("The top level"))), sorted(topLevelKeys()))
	equal(t, sorted(captures(firstCell, section("Job keys"))), sorted(keyNames(0)))
	listed := captures("`defaults` takes ([^.]*)", section("Defaults"))[0]
	equal(t, sorted(captures("`(\\w+)`", listed)), sorted(keyNames(inDefaults)))
}

func TestSchemaAndParserAgree(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("schema.json")

	valid := map[string]bool{}
	for _, text := range []string{
		everyKey, pipeline, "[a, true]", "- {run: a, env: [A=1], delay: 5 minutes}",
		"{concurrency: null, jobs: []}",
		"- {cmd: a, service: Yes, allow_failure: OFF}", "- {cmd: a, env: A=1}", "- {cmd: a, matrix: {a: [null]}}",
		processKeys, "- {cmd: a, env_file: [b, {optional: c}]}", "- {cmd: a, retries: Forever}",
	} {
		valid[text] = true
	}
	for _, text := range []string{
		"- {cmd: a, service: maybe}", "- {cmd: null}", "- {cmd: a, env: A}", "job: [a]", "- name: a", `- ""`,
		"- {cmd: a, dealy: 1}", "- {cmd: [a]}", "- {cmd: a, retries: -1}", "- {cmd: a, delay: soon}",
		"- {cmd: a, delay: 1m30}", "- {cmd: a, ready: b}", "- {cmd: a, matrix: {a-b: [1]}}",
		"- {cmd: a, matrix: {a: []}}", "defaults: {delay: 1}", "concurrency: 1.5", "- {cmd: a, stop_signal: STOP}",
	} {
		valid[text] = false
	}
	for _, example := range captures("(?s)```yaml\n(.*?)```", manual(t)) {
		valid[example] = true
	}
	for _, key := range keyNames(0)[1:] {
		valid[fmt.Sprintf("- {cmd: a, %s: [[1]]}", key)] = false
		valid[fmt.Sprintf("- {cmd: a, %s: null}", key)] = true
	}
	// An editor may leave a merge key in place. With quotes, the YAML library does too.
	for _, text := range []string{"- {cmd: a, matrix: {<<: {a: [1]}}}", "- {cmd: a, env: {<<: {A: b}}}",
		"jobs: {<<: {a: b}}"} {
		var value any
		equal(t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "<<", `"<<"`)), &value), nil)
		equal(t, schema.Validate(value), nil)
		equal(t, len(jobsOf(t, text)), 1)
	}
	for text, want := range valid {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, parserErr := read(text)
		if schemaErr := schema.Validate(value); (parserErr == nil) != want || (schemaErr == nil) != want {
			t.Errorf("%s\nwant valid: %t\nparser: %v\nschema: %v", text, want, parserErr, schemaErr)
		}
	}
}
