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
	queue.Add(now.Add(time.Second/10), "tea")
	nap := queue.Add(now.Add(time.Hour), "nap")
	queue.Add(now.Add(10*time.Millisecond), "toast")
	queue.Remove(nap)

	fmt.Println(<-fired, <-fired)
	// Output: toast tea
}
