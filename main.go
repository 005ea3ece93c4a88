// Taskq runs shell jobs concurrently. See README.md.
package main

import (
	"os"

	"github.com/taskq/taskq/internal/cli"
	"github.com/taskq/taskq/internal/proc"
)

func main() {
	proc.Main()
	os.Exit(cli.Main(os.Args))
}
