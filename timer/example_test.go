package timer_test

import (
	"fmt"
	"time"

	"github.com/taskq/taskq/timer"
)

func Example() {
	fired := make(chan string, 2)
	queue := timer.New(func(due []string) {
		for _, name := range due {
			fired <- name
		}
	})
	defer queue.Stop()

	now := time.Now()
	tea := queue.Add(now.Add(time.Hour), "tea")
	nap := queue.Add(now.Add(time.Hour), "nap")
	queue.Add(now.Add(10*time.Millisecond), "toast")
	queue.Move(tea, now.Add(20*time.Millisecond))
	queue.Remove(nap)

	fmt.Println(<-fired, <-fired)
	// Output: toast tea
}
