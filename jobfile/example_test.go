package jobfile_test

import (
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/taskq/taskq/internal/text/phrase"
	"github.com/taskq/taskq/jobfile"
)

const pipeline = `
jobs:
  lint: go vet ./...
  build: go build ./...
  test:
    cmd: go test "./$pkg/..."
    needs: build
    matrix: {pkg: [runner, timer]}
`

func ExampleRead() {
	file, err := jobfile.Read("jobs.yaml", strings.NewReader(pipeline), jobfile.Defaults{})
	if err != nil {
		log.Fatal(err)
	}
	for _, job := range file.Jobs {
		fmt.Println(job.Title(), job.Needs, job.Env)
	}
	// Output:
	// lint [] []
	// build [] []
	// test:runner [build] [pkg=runner]
	// test:timer [build] [pkg=timer]
}

func ExampleRead_error() {
	_, err := jobfile.Read("jobs.yaml", strings.NewReader("- cmd: make\n  dealy: 2s\n"), jobfile.Defaults{})
	fmt.Println(err)
	// Output:
	// jobs.yaml:2:3: unknown key "dealy"
	//   2 |   dealy: 2s
	// hint: did you mean "delay"?
}

func ExampleLines() {
	input := strings.NewReader("make lint\n# a comment\nmake test\n")
	for job, err := range jobfile.Lines("stdin", input, jobfile.Defaults{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job.Line, job.Cmd)
	}
	// Output:
	// 1 make lint
	// 3 make test
}

func ExampleJSONLines() {
	input := strings.NewReader(`{"name": "build", "cmd": "make"}
{"cmd": "make test", "needs": "build", "timeout": "5m"}`)
	for job, err := range jobfile.JSONLines("stdin", input, jobfile.Defaults{}) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job.Title(), job.Needs, job.Timeout)
	}
	// Output:
	// build [] 0s
	// make test [build] 5m0s
}

func ExampleCommand() {
	job, err := jobfile.Command("make test", jobfile.Defaults{Retries: new(2)})
	fmt.Println(job.Cmd, job.Retries, job.Backoff, err)
	// Output: make test 2 1s <nil>
}

func ExampleParseDuration() {
	fmt.Println(phrase.ParseDuration("1 day 2.5 hours"))
	fmt.Println(phrase.ParseDuration("90"))
	// Output:
	// 26h30m0s <nil>
	// 1m30s <nil>
}

func ExampleSchema() {
	var schema struct{ Title string }
	err := json.Unmarshal(jobfile.Schema(), &schema)
	fmt.Println(schema.Title, err)
	// Output: taskq jobfile <nil>
}
