package runner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/taskq/taskq/runner"
)

func Example() {
	say := func(_ context.Context, attempt runner.Attempt[string]) runner.Result {
		fmt.Println(attempt.Value)
		return runner.Result{Status: runner.OK}
	}
	run := runner.New(say, runner.Options[string]{Limit: 4})
	err := run.Add(
		runner.Task[string]{Value: "testing", Needs: []string{"build"}},
		runner.Task[string]{Value: "building", Name: "build"},
	)
	if err != nil {
		log.Fatal(err)
	}
	run.Close()
	fmt.Println(run.Run(context.Background()).OK, "succeeded")
	// Output:
	// building
	// testing
	// 2 succeeded
}
