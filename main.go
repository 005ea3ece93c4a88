// Taskq runs shell jobs concurrently. See README.md.
package main

import (
	"os"

	"github.com/taskq/taskq/internal/cli"
	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/exec/signals"
)

func main() {
	proc.Main()
	signals.DieOnQuit()
	os.Exit(cli.Main(os.Args))
}
